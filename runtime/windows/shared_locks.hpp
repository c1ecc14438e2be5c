#pragma once

#include "base/fence.hpp"
#include "runtime/communicators/communicator.hpp"

#include <atomic>

namespace missive::windows {

/// The locks of a window whose ranks all share memory. They are taken with the CPU's atomic
/// instructions, so the target takes no part. Any thread may call it.
class shared_locks {
public:
  [[nodiscard]] static std::size_t bytes_for(int ranks) noexcept {
    return static_cast<std::size_t>(ranks) * sizeof(rank_words);
  }

  shared_locks() noexcept = default;
  /// `memory` starts as zeros, and is the same on all ranks.
  shared_locks(const communicator& team, std::byte* memory) noexcept
      : words_(reinterpret_cast<rank_words*>(memory)), team_(&team),
        own_mark_(static_cast<std::uint32_t>(team.rank()) + 1) {}

  explicit operator bool() const noexcept { return words_ != nullptr; }

  void lock(int rank, bool exclusive) const {
    std::uint64_t seen = 0;
    if (!words_[rank].lock.compare_exchange_strong(seen, share_of(exclusive))) [[unlikely]]
      lock_contended(rank, exclusive);
  }
  void unlock(int rank, bool exclusive) const noexcept {
    if ((words_[rank].lock.fetch_sub(share_of(exclusive)) & sleepers) != 0) [[unlikely]]
      wake_sleepers();
  }

  /// Takes every shared lock, and holds none while it waits.
  void lock_all() const;
  void unlock_all() const noexcept;

  /// Runs `update` while no other atomic access to the part of `rank` runs. One lock for all sizes
  /// costs a single element the one locked instruction that it needs anyway, and lets an array be
  /// combined with vector instructions.
  template <class Update>
  void atomically(int rank, const Update& update) const {
    std::atomic<std::uint32_t>& updater = words_[rank].updater;
    if (std::uint32_t seen = 0; !updater.compare_exchange_strong(seen, own_mark_)) [[unlikely]]
      wait_to_update(updater);
    update();
    updater.store(0, std::memory_order_release);
  }

private:
  class vacancy;

  // The fields of a lock. The last names the exclusive holder, as its rank plus one.
  static constexpr std::uint64_t one_reader = 1;
  static constexpr std::uint64_t one_sleeper = one_reader << 20;
  static constexpr std::uint64_t writer_waits = one_sleeper << 20;
  static constexpr std::uint64_t first_writer = writer_waits << 1;
  static constexpr std::uint64_t readers = one_sleeper - one_reader;
  static constexpr std::uint64_t sleepers = writer_waits - one_sleeper;
  static constexpr std::uint64_t writer = ~(first_writer - 1);

  struct rank_words {
    alignas(64) std::atomic<std::uint64_t> lock;
    /// How many of this rank's threads want a ring when a lock is released.
    std::atomic<std::uint32_t> watchers;
    /// Zero, or one more than the rank that is making an atomic access.
    alignas(64) std::atomic<std::uint32_t> updater;
  };

  [[nodiscard]] std::uint64_t share_of(bool exclusive) const noexcept {
    return exclusive ? first_writer * own_mark_ : one_reader;
  }
  [[nodiscard]] shard_set shards() const noexcept {
    return only_shard(team_->identity().home_shard);
  }

  [[nodiscard]] bool try_lock(int rank, bool exclusive) const noexcept;
  /// Throws if the lock may never be free, because of a death.
  void await(int rank, const vacancy& free) const;
  void lock_contended(int rank, bool exclusive) const;
  void give_way_to_writer(int rank) const;
  void wake_sleepers() const noexcept;
  void wait_to_update(std::atomic<std::uint32_t>& updater) const;

  rank_words* words_ = nullptr;
  const communicator* team_ = nullptr;
  std::uint32_t own_mark_ = 0;
};

} // namespace missive::windows
