#pragma once

#include <sched.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

namespace missive::collectives {

/// Which members of a communicator share a CPU on a crowded host. Only hints, kept in shared
/// memory. The thread that is making a blocking call uses it.
class seating {
public:
  seating() noexcept = default;
  seating(int rank, std::span<std::atomic<int>> cpus,
          std::atomic<std::uint64_t>* moves_resume) noexcept
      : rank_(rank), cpus_(cpus), moves_resume_(moves_resume) {}

  /// Whether another rank that `is_wanted` last ran on the caller's CPU.
  template <class Predicate>
  [[nodiscard]] bool shares_cpu_with(Predicate is_wanted) const noexcept {
    const int cpu = ::sched_getcpu();
    if (!is_on(rank_, cpu))
      cpus_[rank_].store(cpu, std::memory_order_relaxed);
    for (int other = 0; other < std::ssize(cpus_); ++other)
      if (other != rank_ && is_on(other, cpu) && is_wanted(other))
        return true;
    return false;
  }

  /// Now and then moves the caller, without binding it, if its CPU has more than its share of the
  /// ranks. A turn lasts as long as the fullest CPU's queue, and the kernel is slow to even out
  /// threads that never stop running.
  void even_out(std::uint64_t turn) noexcept {
    if (turn % turns_between_moves == 0) [[unlikely]]
      consider_moving(turn);
  }

  /// The caller's CPU has a process that doesn't yield, so ranks do better on the others. Undoes a
  /// recent move, and holds off further ones.
  void note_busy_cpu(std::uint64_t turn) noexcept;

private:
  static constexpr std::uint64_t turns_between_moves = 32;

  [[nodiscard]] bool is_on(int rank, int cpu) const noexcept {
    return cpus_[rank].load(std::memory_order_relaxed) == cpu;
  }
  [[nodiscard]] std::size_t ranks_on(int cpu) const noexcept;
  void consider_moving(std::uint64_t turn) noexcept;
  void pause_moves(std::uint64_t turn) const noexcept;

  int rank_ = 0;
  std::span<std::atomic<int>> cpus_;
  /// The first turn in which ranks may move again.
  std::atomic<std::uint64_t>* moves_resume_ = nullptr;
  /// Where this rank last moved from, for `move_to_cpu`, and until which turn it would go back.
  std::size_t origin_ = 0;
  std::uint64_t trial_ends_ = 0;
};

} // namespace missive::collectives
