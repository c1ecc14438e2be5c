#pragma once

#include "transports/doorbell.hpp"

#include <array>
#include <thread>

namespace missive {

class rank_actor;
class shard;

/// Runs a rank's shards while the program computes. It sleeps until somebody nudges it: a peer
/// that needs an answer, or a thread that leaves work behind. It then looks in at growing
/// intervals, and touches a shard only if the program has stopped polling it, or once at the end.
class background_thread {
public:
  background_thread(rank_actor& actor, doorbell& bell);
  ~background_thread();

private:
  void run() noexcept;
  /// Returns whether the shard needs another look.
  [[nodiscard]] bool look_at(shard& actor, bool nudged);
  [[nodiscard]] bool serve(shard& actor);
  [[nodiscard]] bool poll(shard& actor);
  /// Returns the shards that need another look.
  [[nodiscard]] shard_set answer(std::uint32_t summons);

  rank_actor& actor_;
  doorbell& bell_;
  std::array<std::uint32_t, shard_count> polls_seen_{};
  std::chrono::microseconds interval_{};
  /// How many of its polls have found something to do.
  std::uint64_t busy_polls_ = 0;
  std::thread thread_;
};

} // namespace missive
