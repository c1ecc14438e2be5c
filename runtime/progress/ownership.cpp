#include "runtime/progress/ownership.hpp"

#include <sched.h>

#include <algorithm>
#include <exception>
#include <utility>

namespace missive {
namespace {

using namespace std::chrono_literals;

// A revocation costs about 10 microseconds, so a bias that lasted less than this didn't pay.
constexpr auto worthwhile_bias = 100us;
constexpr std::uint32_t shortest_streak = 16;
constexpr std::uint32_t longest_streak = 1U << 16;

/// For waits that end within nanoseconds unless the other thread has lost its core.
template <class Predicate>
void spin_until(Predicate done) {
  for (unsigned spins = 0; !done(); ++spins) {
    if (spins < 32)
      cpu_relax();
    else
      ::sched_yield();
  }
}

} // namespace

struct ownership::posted_command {
  function_ref<void()> command;
  posted_command* next = nullptr;
  std::exception_ptr failure{};
  std::atomic<bool> done{false};
};

void ownership::run_shared(function_ref<void()> command) {
  if (try_run_shared(command))
    return;
  posted_command own{command, posted_.load(std::memory_order_relaxed)};
  while (!posted_.compare_exchange_weak(own.next, &own, std::memory_order_release,
                                        std::memory_order_relaxed)) {
  }
  spin_until([&] {
    // The holder may have made its last check just before we posted.
    if (!own.done.load(std::memory_order_acquire) && try_lock())
      unlock(*current_thread);
    return own.done.load(std::memory_order_acquire);
  });
  if (own.failure)
    std::rethrow_exception(own.failure);
}

bool ownership::try_run_shared(function_ref<void()> command) {
  thread_state& caller = adopted_thread();
  if (!try_lock())
    return false;
  try {
    command();
  } catch (...) {
    unlock(caller);
    throw;
  }
  unlock(caller);
  return true;
}

bool ownership::try_lock() noexcept {
  if (locked_.load(std::memory_order_relaxed) || locked_.exchange(true, std::memory_order_acquire))
    return false;
  if (thread_state* const holder = biased_to_.load(std::memory_order_relaxed)) [[unlikely]]
    revoke_bias(*holder);
  return true;
}

void ownership::revoke_bias(thread_state& holder) noexcept {
  biased_to_.store(nullptr, std::memory_order_relaxed);
  // After this the holder either is seen inside, or sees that its bias is gone.
  fence_threads();
  spin_until([&] { return holder.inside.load(std::memory_order_acquire) != this; });
  const bool paid_off = std::chrono::steady_clock::now() - biased_since_ >= worthwhile_bias;
  streak_for_bias_ = std::clamp(paid_off ? streak_for_bias_ / 2 : streak_for_bias_ * 2,
                                shortest_streak, longest_streak);
  streak_ = 0;
}

/// Returns whether there were any.
bool ownership::run_posted() noexcept {
  if (posted_.load(std::memory_order_relaxed) == nullptr)
    return false;
  // A thread has one command posted at most, so their order among each other means nothing.
  for (posted_command* next = posted_.exchange(nullptr, std::memory_order_acquire);
       next != nullptr;) {
    posted_command& current = *std::exchange(next, next->next);
    try {
      current.command();
    } catch (...) {
      current.failure = std::current_exception();
    }
    current.done.store(true, std::memory_order_release);
  }
  return true;
}

void ownership::unlock(thread_state& caller) noexcept {
  const bool contended = run_posted();
  if (std::exchange(last_holder_, &caller) != &caller || contended)
    streak_ = 0;
  if (++streak_ >= streak_for_bias_ && light_fences_enabled.load(std::memory_order_relaxed)) {
    biased_since_ = std::chrono::steady_clock::now();
    biased_to_.store(&caller, std::memory_order_relaxed);
  }
  locked_.store(false, std::memory_order_release);
}

} // namespace missive
