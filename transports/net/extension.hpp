#pragma once

#include "transports/address.hpp"

#include <atomic>
#include <cstdint>
#include <vector>

namespace missive::net {

/// A TCP connection to the same network and shard of a peer, which has proved that it is that rank
/// of this job and has this wire version. There is one for each such pair, whoever dialled.
struct connection {
  peer_id peer;
  /// Doesn't block. The switchboard owns it, keeps it open until it is given up, and
  /// ends the job if the peer dies or the link is cut. Write to it with `MSG_NOSIGNAL`.
  int socket;
};

/// One shard's line to the switchboard: the thread that makes a rank's connections and sleeps on
/// its descriptors. Only the thread that owns the shard may call it.
class extension {
public:
  /// Has the connection to `peer` made, unless it is there or on its way. Doesn't wait.
  virtual void dial(peer_id peer) = 0;

  /// Says that all has been read from a connection that has ended, and has its socket closed.
  virtual void give_up(int socket) = 0;

  /// Makes news, once, when `descriptor` is or becomes readable. Call it again to re-arm it.
  virtual void watch(int descriptor) = 0;

  /// Whether a connection was made or a watched descriptor became readable since the last call.
  /// News rings the shard's doorbell and nudges the background thread. Only a load if there is
  /// none.
  [[nodiscard]] bool take_news() noexcept { return news_.load() && news_.exchange(false); }

  /// The new connections, including those that peers dialled. Call it after `take_news`.
  [[nodiscard]] virtual std::vector<connection> take_connections() = 0;

protected:
  ~extension() = default;

  std::atomic<bool> news_{false};
};

} // namespace missive::net
