#include "runtime/windows/shared_locks.hpp"

#include "runtime/survival/consequences.hpp"
#include "runtime/survival/losses.hpp"
#include "transports/shared_heap.hpp"

#include <chrono>

namespace missive::windows {
namespace {

/// Long enough for a writer to wake up.
constexpr std::chrono::microseconds longest_courtesy{200};
constexpr int spins_for_update = 64;

} // namespace

/// Holds while a lock could be taken. It counts among the lock's sleepers from its first sleep on.
class shared_locks::vacancy final : public condition {
public:
  vacancy(const shared_locks& all, int rank, bool exclusive) noexcept
      : lock_(all.words_[rank].lock), watchers_(all.words_[all.team_->rank()].watchers),
        obstacles_(exclusive ? writer | readers : writer) {}
  vacancy(const vacancy&) = delete;
  vacancy& operator=(const vacancy&) = delete;
  ~vacancy() {
    if (is_watching_) {
      lock_.fetch_sub(one_sleeper);
      watchers_.fetch_sub(1);
    }
  }

  [[nodiscard]] bool holds() const noexcept override { return (lock_.load() & obstacles_) == 0; }

  void arm() const noexcept override {
    if (!std::exchange(is_watching_, true)) {
      watchers_.fetch_add(1);
      lock_.fetch_add(one_sleeper);
    }
  }

private:
  std::atomic<std::uint64_t>& lock_;
  std::atomic<std::uint32_t>& watchers_;
  std::uint64_t obstacles_;
  mutable bool is_watching_ = false;
};

bool shared_locks::try_lock(int rank, bool exclusive) const noexcept {
  std::atomic<std::uint64_t>& word = words_[rank].lock;
  const std::uint64_t obstacles = exclusive ? writer | readers : writer;
  const std::uint64_t kept = exclusive ? ~writer_waits : ~std::uint64_t{0};
  for (std::uint64_t seen = word.load(); (seen & obstacles) == 0;)
    if (word.compare_exchange_weak(seen, (seen & kept) + share_of(exclusive)))
      return true;
  return false;
}

/// Readers that overlap would starve a writer. But they mustn't wait for it for ever: a reader that
/// holds the lock may be waiting for this one.
void shared_locks::give_way_to_writer(int rank) const {
  const auto is_wanted = [&] { return (words_[rank].lock.load() & writer_waits) != 0; };
  if (!is_wanted())
    return;
  const auto deadline = std::chrono::steady_clock::now() + longest_courtesy;
  while (is_wanted() && std::chrono::steady_clock::now() < deadline)
    team_->actor().progress(shards());
}

void shared_locks::await(int rank, const vacancy& free) const {
  // A lock names its exclusive holder, but only counts the others.
  const auto is_orphaned = [&] {
    const std::uint64_t word = words_[rank].lock.load();
    const auto holder = static_cast<int>(word / first_writer) - 1;
    return holder >= 0 ? survival::has_died(team_->members()->peer(holder))
                       : (word & readers) != 0 && team_->trouble() != errc::ok;
  };
  if (!survival::wait_unless(team_->actor(), shards(), free, is_orphaned))
    fail(errc::rank_failed, "a rank that may hold the lock on rank {} has died", rank);
}

void shared_locks::lock_contended(int rank, bool exclusive) const {
  if (!exclusive)
    give_way_to_writer(rank);
  const vacancy free(*this, rank, exclusive);
  while (!try_lock(rank, exclusive)) {
    if (exclusive && (words_[rank].lock.load() & readers) != 0)
      words_[rank].lock.fetch_or(writer_waits);
    await(rank, free);
  }
}

void shared_locks::lock_all() const {
  for (int rank = 0; rank < team_->size();) {
    give_way_to_writer(rank);
    if (try_lock(rank, false)) {
      ++rank;
      continue;
    }
    // The writer may want one of ours next.
    const vacancy free(*this, rank, false);
    const int wanted = rank;
    while (rank > 0)
      unlock(--rank, false);
    await(wanted, free);
  }
}

void shared_locks::unlock_all() const noexcept {
  for (int rank = 0; rank < team_->size(); ++rank)
    unlock(rank, false);
}

void shared_locks::wake_sleepers() const noexcept {
  for (int rank = 0; rank < team_->size(); ++rank)
    if (words_[rank].watchers.load() != 0)
      team_->actor().heap()->ring(team_->members()->peer(rank), team_->identity().home_shard);
}

/// The holder is running, or else wants this core, so there is nothing to sleep for.
void shared_locks::wait_to_update(std::atomic<std::uint32_t>& updater) const {
  for (int spins = 0;;) {
    if (spins < spins_for_update)
      ++spins;
    else
      team_->actor().progress(shards());
    cpu_relax();
    std::uint32_t seen = updater.load(std::memory_order_relaxed);
    if (seen == 0 && updater.compare_exchange_strong(seen, own_mark_))
      return;
    if (const auto holder = static_cast<int>(seen) - 1;
        team_->trouble() != errc::ok && survival::has_died(team_->members()->peer(holder)) &&
        updater.load() == seen)
      survival::give_up_on(*team_, holder);
  }
}

} // namespace missive::windows
