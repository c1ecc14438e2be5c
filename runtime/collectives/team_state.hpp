#pragma once

#include "base/intrusive_queue.hpp"
#include "runtime/progress/condition.hpp"

#include <atomic>
#include <cstdint>
#include <memory>

namespace missive::collectives {

class host_layout;
class shared_slots;

/// Calls that the members make in one order.
struct call_series {
  std::uint32_t calls = 0;
  /// The turns that calls would have taken on `slots` before there were any.
  std::uint64_t forgone_turns = 0;
  std::unique_ptr<shared_slots> slots;
};

/// What a communicator remembers between collectives. Only the thread that is making a call uses
/// it, and all members make the same calls, so it is the same on all of them.
struct team_state {
  /// Each form counts by itself. A persistent operation may outlive any number of calls, and
  /// programs rely on MPICH's letting a nonblocking call and a blocking one pass each other.
  [[nodiscard]] int next_tag(call_series& series) noexcept {
    const std::uint32_t kind = &series == &blocking ? 0 : &series == &nonblocking ? 1 : 2;
    return static_cast<int>((kind * tags_of_a_kind) + (series.calls++ % tags_of_a_kind));
  }

  static constexpr std::uint32_t tags_of_a_kind = 1U << 29;

  call_series blocking;
  call_series nonblocking;
  call_series persistent;
  /// These are worked out at the first call that sends messages; see `host_layout::of`.
  std::unique_ptr<const host_layout> hosts;
  /// All members are on one crowded host.
  bool shares_cores = false;
  bool knows_hosts = false;

  /// Nonblocking calls far back in the queue for the slots, which the progress loop needn't look
  /// at. Unlike the rest, they belong to the home shard's owner.
  intrusive_queue<continuation> parked;
  std::atomic<bool> has_parked = false;
};

} // namespace missive::collectives
