#pragma once

// Figures for tools. They are counted where a thread sleeps anyway, or worked out when asked for.

#include <atomic>
#include <cstdint>

namespace missive {

class rank_actor;

/// Of all shards. The library's own messages count too.
struct queue_statistics {
  std::uint64_t posted_receives = 0;
  /// Messages that no receive has matched, and how much of their data is here.
  std::uint64_t held_messages = 0;
  std::uint64_t held_bytes = 0;
  std::uint64_t ever_held = 0;
  /// The ranks of this job to which a link is open.
  std::uint64_t peers = 0;
};

/// Any thread may call it, but not as an owner. Its time grows with the queues.
[[nodiscard]] queue_statistics inspect_queues(rank_actor& actor);

/// Of the threads that wait, in the whole process.
struct sleep_statistics {
  /// Not as an owner, since it calls `on_wake`.
  void add(std::uint64_t nanoseconds_slept);

  std::atomic<std::uint64_t> times = 0;
  std::atomic<std::uint64_t> nanoseconds = 0;
  std::atomic<void (*)(std::uint64_t nanoseconds)> on_wake = nullptr;
};

extern constinit sleep_statistics sleeping;

} // namespace missive
