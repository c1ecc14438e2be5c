#pragma once

#include "base/fence.hpp"
#include "base/function_ref.hpp"
#include "runtime/progress/thread_state.hpp"

#include <atomic>
#include <chrono>
#include <cstdint>

namespace missive {

/// Lets one thread at a time run an actor.
///
/// A locked instruction after a send would wait for the peer's cache line, so the usual owner gets
/// a bias and enters with plain stores. Another thread takes the bias away with `fence_threads`.
/// Threads then use a lock, and one that finds it taken posts its command for the holder to run.
/// Commands don't nest.
class ownership {
public:
  /// Owns the actor while it lives, if it converts to true: if the calling thread has the bias.
  class bias {
  public:
    explicit bias(const ownership& place) noexcept : thread_(*current_thread) {
      thread_.inside.store(&place, std::memory_order_release);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      is_held_ = place.biased_to_.load(std::memory_order_relaxed) == &thread_;
    }
    bias(const bias&) = delete;
    bias& operator=(const bias&) = delete;
    ~bias() { thread_.inside.store(nullptr, std::memory_order_release); }

    explicit operator bool() const noexcept { return is_held_; }

  private:
    thread_state& thread_;
    bool is_held_;
  };

  /// Runs `command` as the owner, perhaps in another thread, and rethrows what it throws.
  template <class Command>
  void run(const Command& command) {
    if (const bias owned(*this); owned) [[likely]]
      return command();
    run_shared(command);
  }

  /// Runs `command` unless another thread has the lock, for work that the other does as well.
  template <class Command>
  void try_run(const Command& command) {
    if (const bias owned(*this); owned) [[likely]]
      return command();
    try_run_shared(command);
  }

  [[nodiscard]] bool is_biased_to_caller() const noexcept {
    return biased_to_.load(std::memory_order_relaxed) == current_thread;
  }

private:
  struct posted_command;

  void run_shared(function_ref<void()> command);
  bool try_run_shared(function_ref<void()> command);
  [[nodiscard]] bool try_lock() noexcept;
  void unlock(thread_state& caller) noexcept;
  void revoke_bias(thread_state& holder) noexcept;
  [[nodiscard]] bool run_posted() noexcept;

  std::atomic<thread_state*> biased_to_{nullptr};

  alignas(false_sharing_range) std::atomic<bool> locked_{false};
  std::atomic<posted_command*> posted_{nullptr};
  // The rest is the lock holder's.
  const thread_state* last_holder_ = nullptr;
  std::uint32_t streak_ = 0;
  /// How often in a row a thread must take the lock to get the bias.
  std::uint32_t streak_for_bias_ = 1;
  std::chrono::steady_clock::time_point biased_since_;
};

} // namespace missive
