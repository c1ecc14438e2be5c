#include "runtime/collectives/seating.hpp"

#include "runtime/startup/cores.hpp"

#include <algorithm>
#include <utility>

namespace missive::collectives {
namespace {

constexpr std::uint64_t longest_pause = std::uint64_t{1} << 17;

/// How many of the `allowed` CPUs have lower numbers than `cpu`.
std::size_t place_of(int cpu, const cpu_mask& allowed) noexcept {
  return (allowed << (allowed.size() - static_cast<std::size_t>(cpu))).count();
}

} // namespace

std::size_t seating::ranks_on(int cpu) const noexcept {
  std::size_t count = 0;
  for (int rank = 0; rank < std::ssize(cpus_); ++rank)
    count += is_on(rank, cpu) ? 1 : 0;
  return count;
}

void seating::consider_moving(std::uint64_t turn) noexcept {
  // One rank at a time, so that they don't all flee to the same CPU.
  if (std::cmp_not_equal(turn / turns_between_moves % cpus_.size(), rank_) ||
      turn < moves_resume_->load(std::memory_order_relaxed))
    return;
  const cpu_mask allowed = affinity_of(0);
  const std::size_t choices = allowed.count();
  if (choices < 2)
    return;
  const std::size_t share = (cpus_.size() + choices - 1) / choices;
  const int here = ::sched_getcpu();
  if (ranks_on(here) <= share)
    return;
  // The kernel has undone the last move, and it sees load that this doesn't.
  if (turn < std::exchange(trial_ends_, 0))
    return pause_moves(turn);
  for (int cpu = 0; std::cmp_less(cpu, allowed.size()); ++cpu) {
    if (allowed[cpu] && ranks_on(cpu) < share) {
      origin_ = place_of(here, allowed);
      trial_ends_ = turn + (2 * turns_between_moves * cpus_.size());
      return move_to_cpu(place_of(cpu, allowed));
    }
  }
}

void seating::pause_moves(std::uint64_t turn) const noexcept {
  // The pause grows with the communicator's age: start-up often looks like a busy process.
  moves_resume_->store(turn + std::min(4 * turn, longest_pause), std::memory_order_relaxed);
}

void seating::note_busy_cpu(std::uint64_t turn) noexcept {
  pause_moves(turn);
  if (turn < std::exchange(trial_ends_, 0))
    move_to_cpu(origin_);
}

} // namespace missive::collectives
