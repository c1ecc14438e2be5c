#pragma once

#include "actors/support.hpp"

namespace missive::actors {

/// A lock that one thread, the favourite, takes with plain stores while no other wants it. The
/// others have the kernel fence that thread first. The runtime's `ownership` does the same, but
/// can't be held around the runtime's own commands.
class biased_lock {
public:
  /// `domain` is what the favourite passed to `become_favourite`.
  explicit biased_lock(const void* domain) noexcept : domain_(domain) {}

  /// At most one thread calls this for a domain.
  static void become_favourite(const void* domain) noexcept { favoured_by = domain; }

  void lock() noexcept {
    if (!enter_by_bias()) [[unlikely]] {
      lock_.lock();
      revoke_bias();
    }
  }

  /// Waits only for the favourite.
  [[nodiscard]] bool try_lock() noexcept {
    if (enter_by_bias()) [[likely]]
      return true;
    if (!lock_.try_lock())
      return false;
    revoke_bias();
    return true;
  }

  void unlock() noexcept {
    const bool is_favourite = favoured_by == domain_;
    if (is_favourite && is_inside_.load(std::memory_order_relaxed)) [[likely]]
      return is_inside_.store(false, std::memory_order_release);
    streak_ = is_favourite ? streak_ + 1 : 0;
    if (streak_ >= streak_for_bias && light_fences_enabled.load(std::memory_order_relaxed))
      is_biased_.store(true, std::memory_order_relaxed);
    lock_.unlock();
  }

private:
  /// Saves about what a revocation costs.
  static constexpr unsigned streak_for_bias = 1024;
  static inline constinit thread_local const void* favoured_by [[gnu::tls_model("initial-exec")]] =
      nullptr;

  [[nodiscard]] bool enter_by_bias() noexcept {
    if (favoured_by != domain_)
      return false;
    is_inside_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (is_biased_.load(std::memory_order_relaxed)) [[likely]]
      return true;
    is_inside_.store(false, std::memory_order_release);
    return false;
  }

  void revoke_bias() noexcept {
    if (!is_biased_.load(std::memory_order_relaxed))
      return;
    is_biased_.store(false, std::memory_order_relaxed);
    // After this the favourite either is seen inside, or sees that its bias is gone.
    fence_threads();
    while (is_inside_.load(std::memory_order_acquire))
      ::sched_yield();
  }

  const void* domain_;
  std::atomic<bool> is_biased_{false};
  std::atomic<bool> is_inside_{false};
  spin_lock lock_;
  unsigned streak_ = 0;
};

} // namespace missive::actors
