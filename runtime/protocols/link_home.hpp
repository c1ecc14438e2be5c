#pragma once

#include "runtime/mailbox/mailbox.hpp"
#include "runtime/protocols/window_service.hpp"
#include "transports/doorbell.hpp"

#include <memory>
#include <vector>

namespace missive {

class outbox;
class shard;

/// What a shard's links have in common.
struct link_home {
  shard& actor;
  unsigned index;
  doorbell& bell;
  std::size_t eager_limit;
  /// How many bytes of unreceived eager messages each peer may have here.
  std::size_t credit;
  /// Peers from this one on are of other jobs, which may have any size and settings.
  peer_id first_foreign;

  /// Both ends of a link must have the same.
  [[nodiscard]] std::size_t credit_with(peer_id peer) const noexcept {
    constexpr std::size_t between_jobs = 1 << 20;
    return peer < first_foreign ? credit : between_jobs;
  }

  mailbox inbound{};
  /// The outboxes that wait for room in their channel.
  std::vector<outbox*> stalled{};
  /// Whether there are any, for threads that don't own the shard.
  std::atomic<bool> is_stalled{false};
  /// Null until the shard's first window is made.
  std::unique_ptr<window_service> windows{};
  /// During a poll: see `shard::poller::choosy_waiter`.
  bool is_choosy = false;
};

} // namespace missive
