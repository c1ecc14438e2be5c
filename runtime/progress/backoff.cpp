#include "runtime/progress/backoff.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace missive {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr unsigned spins_a_round = 128;

constexpr std::uint8_t fast_yields_to_forget = 8;

// Two threads that yield to each other can share a core for long while another core is idle. The
// kernel looks for an idle one when it wakes a thread, so they sleep, at growing intervals.
constexpr std::uint32_t slow_yields_before_sleep = 32;

// A yield that lasts a time slice adds to a score, and a shorter one takes 1 off.
constinit clock::duration long_yield = 2ms;
constexpr int long_yield_score = 16;
constexpr int hogged_score = 4 * long_yield_score;
constexpr std::uint16_t fewest_refusals = 32;
constexpr std::uint16_t most_refusals = 4096;

/// What a thread has seen of its core. Other jobs and the program's own threads shorten the cores
/// in ways that no launcher can know.
struct core_history {
  /// Nonzero if others have lately been waiting for it.
  std::uint8_t contention;
  std::uint8_t score;
  /// How many more yields to refuse, and how many were refused the last time.
  std::uint16_t refusals_left;
  std::uint16_t refusals;
  std::uint16_t idle_calls;
  /// Since the core was last its own.
  std::uint32_t slow_yields;
};

constinit thread_local core_history core [[gnu::tls_model("initial-exec")]]{};

/// A yield that finds nobody to run returns sooner than this; two context switches don't. Where
/// entering the kernel is costly, a fixed limit would take every yield for contention.
clock::duration slow_yield() noexcept {
  static const clock::duration limit = [] {
    auto system_call = clock::duration::max();
    for (int trial = 0; trial < 5; ++trial) {
      const auto start = clock::now();
      (void)::getppid();
      system_call = std::min(system_call, clock::now() - start);
    }
    return std::max<clock::duration>(1us, 3 * system_call);
  }();
  return limit;
}

/// Also finds out whether anybody wanted the core. Returns false if it is better to sleep.
bool timed_yield() noexcept {
  if (core.slow_yields >= slow_yields_before_sleep && std::has_single_bit(core.slow_yields)) {
    ++core.slow_yields;
    return false;
  }
  const auto start = clock::now();
  if (!yield_core())
    return false;
  if (const auto took = clock::now() - start; took >= slow_yield()) {
    core.contention = fast_yields_to_forget;
    ++core.slow_yields;
  } else if (core.contention > 0 && --core.contention == 0) {
    core.slow_yields = 0;
  }
  return true;
}

} // namespace

void expect_ranks_on_core(unsigned ranks) noexcept {
  long_yield = std::max<clock::duration>(long_yield, ranks * 500us);
}

bool yield_core() noexcept {
  if (core.refusals_left > 0) {
    --core.refusals_left;
    return false;
  }
  const auto before = clock::now();
  ::sched_yield();
  if (clock::now() - before < long_yield) {
    if (core.score > 0)
      --core.score;
    else
      core.refusals = 0;
  } else if (core.score + long_yield_score < hogged_score) {
    core.score += long_yield_score;
  } else {
    core.refusals = std::clamp<std::uint16_t>(2 * core.refusals, fewest_refusals, most_refusals);
    core.refusals_left = core.refusals;
  }
  return true;
}

void pause_between_calls(bool crowded) noexcept {
  // This loop can't sleep, so it yields even beside a busy process: its peer may need the core.
  if (crowded)
    ::sched_yield();
  else if (core.contention > 0 || ++core.idle_calls % (2 * spins_a_round) == 0)
    timed_yield();
}

backoff::advice backoff::end_round() noexcept {
  const bool shares_core = crowded_ || core.contention > 0;
  if (!shares_core)
    spins_left_ = spins_a_round;
  const unsigned round = rounds_++;
  // A clock is too slow for the first round, in which most waits end.
  if (round == 1)
    idle_since_ = clock::now();
  if ((shares_core || round > 1) && !(crowded_ ? yield_core() : timed_yield()))
    return advice::sleep;
  if (round == 0)
    return advice::poll;
  return clock::now() - idle_since_ >= patience_ ? advice::sleep : advice::look_around;
}

} // namespace missive
