#pragma once

#include "transports/transport.hpp"

namespace missive {

/// Takes a shard's frames of `frame_kind::window`, whose meaning only runtime/windows/ knows.
/// The owner of the shard calls it.
class window_service {
public:
  virtual ~window_service() = default;

  /// The payload is valid until this returns. It may send.
  virtual void on_frame(peer_id sender, frame_header header, const std::byte* payload,
                        std::size_t size) = 0;
  /// No more frames will come from `peer`. It may send.
  virtual void on_death(peer_id peer) = 0;
};

} // namespace missive
