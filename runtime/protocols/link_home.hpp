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
  bool crowded;

  mailbox inbound{};
  /// The outboxes that wait for room in their channel.
  std::vector<outbox*> stalled{};
  /// Whether there are any, for threads that don't own the shard.
  std::atomic<bool> is_stalled{false};
  /// Null until the shard's first window is made.
  std::unique_ptr<window_service> windows{};
};

} // namespace missive
