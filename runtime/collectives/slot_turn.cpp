#include "runtime/collectives/slot_turn.hpp"

#include "runtime/progress/backoff.hpp"
#include "runtime/startup/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <utility>

namespace missive::collectives {
namespace {

constexpr int word_bits = 64;
// After these the progress loop takes over: the missing rank may need an answer from this one.
constexpr int most_yields = 3;
constexpr int most_spins = 100;
// One rank at a time may move, so that they don't all flee to the same CPU.
constexpr std::uint64_t turns_between_moves = 32;

std::uint64_t bit_of(int rank) noexcept {
  return std::uint64_t{1} << (rank % word_bits);
}

/// Moves the calling thread, without binding it, if its CPU has more than its share of the ranks.
/// A turn lasts as long as the fullest CPU's queue, and the kernel takes up to seconds to even out
/// threads that never stop running.
void leave_overfull_cpu(std::span<const std::atomic<int>> cpus_of_ranks) noexcept {
  const auto ranks_on = [&](int cpu) {
    return static_cast<std::size_t>(std::ranges::count_if(cpus_of_ranks, [&](const auto& other) {
      return other.load(std::memory_order_relaxed) == cpu;
    }));
  };
  const cpu_mask allowed = affinity_of(0);
  const std::size_t choices = allowed.count();
  if (choices < 2)
    return;
  const std::size_t share = (cpus_of_ranks.size() + choices - 1) / choices;
  if (ranks_on(::sched_getcpu()) <= share)
    return;
  for (std::size_t cpu = 0, choice = 0; choice < choices; ++cpu) {
    if (!allowed[cpu])
      continue;
    if (ranks_on(static_cast<int>(cpu)) < share)
      return move_to_cpu(choice);
    ++choice;
  }
}

} // namespace

// On a crowded host, the last rank to arrive on a CPU keeps it: the ranks that it would yield to
// can't go on either, and it would only have to be switched back in.
void slot_turn::wait_longer() const {
  if (slots_.crowded_ && number_ % turns_between_moves == 0 &&
      std::cmp_equal(number_ / turns_between_moves % size(), rank()))
    leave_overfull_cpu(slots_.cpus_);
  for (int yields = 0, spins = 0; slots_.crowded_ && yields < most_yields && spins < most_spins;) {
    if (holds_up_a_rank()) {
      if (!yield_core())
        break;
      ++yields;
    } else {
      cpu_relax();
      ++spins;
    }
    if (holds())
      return;
  }
  const communicator& team = slots_.team_;
  team.actor().wait(only_shard(team.identity().home_shard), *this);
}

/// Whether a rank that is still missing last ran on this one's CPU.
bool slot_turn::holds_up_a_rank() const noexcept {
  const int cpu = ::sched_getcpu();
  if (slots_.cpus_[rank()].load(std::memory_order_relaxed) != cpu)
    slots_.cpus_[rank()].store(cpu, std::memory_order_relaxed);
  for (int other = 0; other < size(); ++other)
    if (other != rank() && slots_.cpus_[other].load(std::memory_order_relaxed) == cpu &&
        !is_published(head_at(view_.heads[other])))
      return true;
  return false;
}

void slot_turn::arm() const noexcept {
  if (is_watching_.exchange(true))
    return;
  slots_.watchers_[rank() / word_bits].fetch_or(bit_of(rank()));
  fence_processes();
}

void slot_turn::stop_watching() const noexcept {
  slots_.watchers_[rank() / word_bits].fetch_and(~bit_of(rank()));
}

// Only the last rank to publish rings. Of those that get here, the last to pass the fence sees the
// others' slots; one that didn't get here was fenced by the watcher before its last look.
void slot_turn::wake_watchers() const noexcept {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (!holds())
    return;
  const communicator& team = slots_.team_;
  for (std::size_t index = 0; index < slots_.watchers_.size(); ++index)
    for_each_bit(slots_.watchers_[index].load(std::memory_order_relaxed), [&](unsigned bit) {
      const auto watcher = static_cast<int>((index * word_bits) + bit);
      team.actor().heap()->ring(team.members()->peer(watcher), team.identity().home_shard);
    });
}

} // namespace missive::collectives
