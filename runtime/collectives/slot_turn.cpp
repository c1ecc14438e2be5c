#include "runtime/collectives/slot_turn.hpp"

#include "runtime/progress/backoff.hpp"
#include "runtime/survival/losses.hpp"

namespace missive::collectives {
namespace {

constexpr int word_bits = 64;
// After these the progress loop takes over: the missing rank may need an answer from this one.
constexpr int most_yields = 3;
constexpr int most_spins = 100;

std::uint64_t bit_of(int rank) noexcept {
  return std::uint64_t{1} << (rank % word_bits);
}

} // namespace

// On a crowded host, the last rank to arrive on a CPU keeps it: the ranks that it would yield to
// can't go on either, and it would only have to be switched back in.
void slot_turn::wait_longer() const {
  const auto is_missing = [this](int other) { return !is_published(head_at(view_.heads[other])); };
  if (slots_.crowded_)
    slots_.seats_.even_out(number_);
  for (int yields = 0, spins = 0; slots_.crowded_ && yields < most_yields && spins < most_spins;) {
    if (slots_.seats_.shares_cpu_with(is_missing)) {
      if (!yield_core()) {
        slots_.seats_.note_busy_cpu(number_);
        break;
      }
      ++yields;
    } else {
      cpu_relax();
      ++spins;
    }
    if (holds())
      return;
  }
  const communicator& team = slots_.team_;
  if (!wait_for_members(team, *this))
    survival::give_up(team.trouble(), team);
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
