#pragma once

#include "runtime/dynamic/strangers.hpp"
#include "runtime/progress/shard.hpp"
#include "transports/router/joined_endpoint.hpp"
#include "transports/tcp/tcp_endpoint.hpp"

#include <list>

namespace missive {

/// A shard's endpoint once its process has met another job: the one that it had, and TCP to the
/// strangers. Only the thread that owns the shard may call it.
class foreign_endpoint final : public joined_endpoint, channel_listener {
public:
  foreign_endpoint(std::unique_ptr<endpoint> domestic, shard& owner, channel_listener& listener,
                   net::network_home& home, strangers& known);

  void connect(peer_id peer) override;

  /// Says farewell on every channel that has room for it. Returns whether no stranger needs this
  /// shard any more.
  [[nodiscard]] bool take_leave();

private:
  /// Stands between a channel and its link, and takes out the farewell.
  struct envoy final : frame_sink {
    envoy(strangers& all, peer_id stranger, channel& opened) noexcept
        : known(all), peer(stranger), wire(opened), next(*std::exchange(opened.sink, this)) {}
    virtual ~envoy() = default;

    bool on_frame(std::uint8_t kind, frame_header header, const std::byte* payload,
                  std::size_t size) override;
    [[nodiscard]] std::span<std::byte> landing(std::uint8_t kind) override {
      return next.landing(kind);
    }

    strangers& known;
    peer_id peer;
    channel& wire;
    frame_sink& next;
    bool has_said_farewell = false;
  };

  void on_channel(peer_id peer, channel& opened) override;

  shard& owner_;
  channel_listener& listener_;
  strangers& known_;
  peer_id first_foreign_;
  tcp::tcp_endpoint abroad_;
  std::list<envoy> envoys_;
};

} // namespace missive
