#include "runtime/progress/backoff.hpp"

#include <sched.h>
#include <cstdlib>

namespace missive {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr unsigned spins_a_round = 256;
// A yield that finds nobody to run returns in a fraction of this; two context switches don't.
constexpr auto slow_yield = 1us;
constexpr unsigned fast_yields_to_forget = 8;

// Other jobs, and the program's own threads, shorten the cores in ways that no launcher can know.
constinit thread_local unsigned contention [[gnu::tls_model("initial-exec")]] = 0;
const int k_pause = std::getenv("K_PAUSE") ? atoi(getenv("K_PAUSE")) : 1, k_first = std::getenv("K_FIRST") ? atoi(getenv("K_FIRST")) : 0;

} // namespace

void backoff::relax() noexcept { for (int i = 0; i < k_pause; ++i) cpu_relax(); }

void yield_core() noexcept {
  const auto start = clock::now();
  ::sched_yield();
  if (clock::now() - start >= slow_yield)
    contention = fast_yields_to_forget;
  else if (contention > 0)
    --contention;
}

bool core_is_contended() noexcept { return contention > 0; }

backoff::advice backoff::end_round() noexcept {
  const bool yields_at_once = crowded_ || core_is_contended();
  if (!yields_at_once)
    spins_left_ = spins_a_round;
  const unsigned round = rounds_++;
  if (crowded_)
    ::sched_yield();
  else if (yields_at_once || round > 1)
    yield_core();
  if (round == 0) for (int i = 0; i < k_first; ++i) cpu_relax();
  if (round == 0)
    return advice::poll;
  const auto now = clock::now();
  if (round == 1)
    idle_since_ = now;
  return now - idle_since_ >= patience_ ? advice::sleep : advice::look_around;
}

} // namespace missive
