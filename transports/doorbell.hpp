#pragma once

#include "base/fence.hpp"
#include "transports/address.hpp"

#include <atomic>
#include <chrono>
#include <cstdint>

namespace missive {

/// How anything wakes a rank: its waiting threads, or else its background thread.
/// All zeros is its first state, so it can live in shared memory. Any thread may call it.
class doorbell {
public:
  /// Says that `shard` has something to handle, and wakes one thread that listens for that.
  void ring(unsigned shard) noexcept;

  /// The shards that were rung and haven't answered.
  [[nodiscard]] shard_set rung() const noexcept { return rung_.load(); }
  /// Called before looking for whatever rang.
  void answer(unsigned shard) noexcept { rung_.fetch_and(~only_shard(shard)); }

  // Waiting threads.

  /// Sets the shards that threads sleep on.
  void listen(shard_set shards) noexcept { listened_.store(shards); }
  [[nodiscard]] shard_set listened() const noexcept {
    return listened_.load(std::memory_order_relaxed);
  }
  /// Read before the last look at what is awaited, and passed to `sleep`.
  [[nodiscard]] std::uint32_t ticket() const noexcept { return wakes_.load(); }
  /// Sleeps until one of `shards` is rung or `sleeper` is woken; may return early.
  void sleep(std::uint32_t ticket, shard_set shards, unsigned sleeper) noexcept;
  void wake(unsigned sleeper) noexcept;

  // The background thread.

  /// Asks it to see that `shard` gets polled. Only a load, unless that is news to it.
  void nudge(unsigned shard) noexcept {
    if ((nudged_.load(std::memory_order_relaxed) & only_shard(shard)) == 0)
      nudge_anew(only_shard(shard));
  }
  /// Makes a ring of `shard` that no thread listens for count as a nudge, or stops that.
  void watch(unsigned shard, bool watched) noexcept;
  [[nodiscard]] shard_set watched() const noexcept {
    return watched_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] shard_set take_nudges() noexcept { return nudged_.exchange(0) & all_shards; }
  /// Leaves it a question from the launcher, which isn't 0. It takes that after the nudges.
  void summon(std::uint32_t question) noexcept;
  [[nodiscard]] std::uint32_t take_summons() noexcept { return summons_.exchange(0); }
  /// Sleeps until a nudge or `dismiss`.
  void park() noexcept;
  /// Sleeps for `time` or until `dismiss`. Nudges meanwhile cost their senders no system call.
  void rest(std::chrono::nanoseconds time) noexcept;
  void dismiss() noexcept;
  /// Undoes `dismiss`, for a new thread.
  void recall() noexcept { dismissed_.store(0); }
  [[nodiscard]] bool is_dismissed() const noexcept { return dismissed_.load() != 0; }

private:
  void nudge_anew(std::uint32_t bits) noexcept;

  alignas(false_sharing_range) std::atomic<shard_set> rung_{0};
  std::atomic<shard_set> listened_{0};
  std::atomic<shard_set> watched_{0};
  std::atomic<std::uint32_t> wakes_{0};

  alignas(false_sharing_range) std::atomic<std::uint32_t> nudged_{0};
  std::atomic<std::uint32_t> dismissed_{0};
  std::atomic<std::uint32_t> summons_{0};
};

} // namespace missive
