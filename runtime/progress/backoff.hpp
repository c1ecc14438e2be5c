#pragma once

#include "base/fence.hpp"

#include <chrono>

namespace missive {

/// Gives the core to whoever else can use it. Returns false instead if that has lately cost the
/// calling thread whole time slices: beside a busy process, only a sleeper gets its core back soon.
bool yield_core() noexcept;

/// A yield that lets this many ranks take a turn is long without any busy process, and sleeping
/// would only slow them down. Call it before any thread waits.
void expect_ranks_on_core(unsigned ranks) noexcept;

/// For a loop of the program's that polls and has found nothing.
void pause_between_calls(bool crowded) noexcept;

/// Paces a loop that polls and finds nothing: it spins while the core is its own, yields while it
/// isn't, and says when it is time to sleep.
class backoff {
public:
  enum class advice {
    poll,
    /// A few microseconds have passed: a good time for what is too costly for every round.
    look_around,
    sleep,
  };

  backoff(bool crowded, std::chrono::microseconds patience) noexcept
      : crowded_(crowded), patience_(patience) {}

  /// Call it when the loop got something done.
  void reset() noexcept {
    spins_left_ = 0;
    rounds_ = 0;
  }

  [[nodiscard]] advice pause() noexcept {
    if (spins_left_ == 0)
      return end_round();
    --spins_left_;
    // Reading a line too eagerly takes it from the peer that is about to write to it.
    cpu_relax();
    return advice::poll;
  }

private:
  [[nodiscard]] advice end_round() noexcept;

  unsigned spins_left_ = 0;
  unsigned rounds_ = 0;
  bool crowded_;
  std::chrono::microseconds patience_;
  std::chrono::steady_clock::time_point idle_since_;
};

} // namespace missive
