#pragma once

#include "transports/address.hpp"
#include "transports/net/siphash.hpp"

#include <string>
#include <string_view>

namespace missive::net {

/// Who a rank is, to its peers.
struct credentials {
  peer_id self;
  unsigned job_size;
  bits128 secret;
  /// Of this copy of the library.
  std::string path;
  /// Ranks talk only if theirs are equal.
  std::string version;
};

/// What the networks need of whatever launched the job. Any thread may call it.
class directory {
public:
  virtual ~directory() = default;

  /// Every rank calls this once, at start-up. It may wait for the others to.
  virtual void publish(std::string_view card) = 0;
  [[nodiscard]] virtual std::string look_up(peer_id peer) = 0;

  /// Hosts are numbered from 0.
  [[nodiscard]] virtual unsigned host_of(peer_id peer) const noexcept = 0;
  [[nodiscard]] virtual std::string host_name(peer_id peer) const = 0;

  /// Only a test's directory returns.
  virtual void end_job(std::string_view reason) noexcept = 0;

  [[nodiscard]] std::string describe(peer_id peer) const {
    return "rank " + std::to_string(peer) + " on " + host_name(peer);
  }
};

} // namespace missive::net
