#include "runtime/collectives/shared_slots.hpp"

#include "base/arithmetic.hpp"
#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/vote.hpp"

#include <algorithm>
#include <exception>

namespace missive::collectives {
namespace {

/// Above this many ranks, reading every slot takes longer than a tree of messages, unless each
/// message also waits for a core.
constexpr int most_uncrowded_ranks = 48;
/// What every rank reads of a turn stays in its core's cache.
constexpr std::size_t most_read_by_all = std::size_t{512} * 1024;
constexpr std::size_t most_turns_for_each = 64;
constexpr std::size_t most_bytes_for_each = std::size_t{1} << 20;

std::size_t whole_lines(std::size_t bytes) noexcept {
  return std::max(bytes / slot_sizes::line_bytes, std::size_t{1}) * slot_sizes::line_bytes;
}

std::atomic<int> slots_in_process = 0;

bool suits_slots(const communicator& team) {
  const shared_heap* const heap = team.actor().heap();
  if (heap == nullptr || team.size() == 1 || team.is_inter() ||
      team.actor().options().tuning.check != 0 ||
      !team.actor().options().tuning.allows_transport("shm") ||
      (team.size() > most_uncrowded_ranks && !team.actor().options().crowded))
    return false;
  for (int rank = 0; rank < team.size(); ++rank)
    if (rank != team.rank() && !heap->is_shared_with(team.members()->peer(rank)))
      return false;
  return true;
}

/// An empty mapping if `map` fails.
template <class Map>
mapping try_mapping(Map map) {
  try {
    if (slots_in_process.load(std::memory_order_relaxed) < shared_slots::most_in_a_process)
      return map();
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): messages serve as well.
  }
  return {};
}

class count_reaches final : public condition {
public:
  count_reaches(const std::atomic<std::uint64_t>& count, std::uint64_t goal) noexcept
      : count_(count), goal_(goal) {}

  [[nodiscard]] bool holds() const noexcept override {
    return count_.load(std::memory_order_acquire) >= goal_;
  }

  [[nodiscard]] bool is_far_off() const noexcept override {
    return count_.load(std::memory_order_acquire) + 8 < goal_;
  }

private:
  const std::atomic<std::uint64_t>& count_;
  std::uint64_t goal_;
};

} // namespace

slot_sizes::slot_sizes(const communicator& team) noexcept
    : own_rank(team.rank()), ranks(team.size()),
      piece_for_all(std::min(whole_lines(most_read_by_all / ranks), capacity)),
      piece_for_each(whole_lines(capacity / std::max(ranks - 1, 1))),
      longest_for_each(std::min(most_turns_for_each * piece_for_each, most_bytes_for_each)) {}

shared_slots* shared_slots::for_call(communicator& team, call_series& series, std::uint64_t turns) {
  if (series.forgone_turns < turns_before_setup) {
    series.forgone_turns += team.actor().options().crowded ? crowded_weight * turns : turns;
    if (series.forgone_turns >= turns_before_setup && suits_slots(team))
      series.slots = std::make_unique<shared_slots>(team);
  }
  return series.slots.get();
}

shared_slots::shared_slots(communicator& team) noexcept
    : team_(team), sizes_(team), crowded_(team.actor().options().crowded) {}

shared_slots::~shared_slots() {
  if (!is_mapped())
    return;
  slots_in_process.fetch_sub(1, std::memory_order_relaxed);
  if (departures_->fetch_add(1, std::memory_order_acq_rel) + 1 == sizes_.ranks)
    block_.discard();
}

std::size_t shared_slots::lay_out(std::byte* base) noexcept {
  const auto ranks = static_cast<std::size_t>(sizes_.ranks);
  std::size_t used = 0;
  const auto take = [&](std::size_t bytes) {
    const std::size_t offset = std::exchange(used, used + round_up(bytes, false_sharing_range));
    return displace(base, static_cast<std::int64_t>(offset));
  };
  const std::size_t words = (ranks + 63) / 64;
  departures_ = reinterpret_cast<std::atomic<int>*>(take(sizeof(int)));
  watchers_ = {reinterpret_cast<word*>(take(words * sizeof(word))), words};
  auto* const cpus = reinterpret_cast<std::atomic<int>*>(take(ranks * sizeof(int)));
  seats_ = {sizes_.own_rank, {cpus, ranks}, reinterpret_cast<word*>(take(sizeof(word)))};

  struct region {
    std::byte* start;
    std::size_t slot_bytes;
  };
  const auto take_region = [&](std::size_t slot_bytes) {
    return region{take(slot_bytes * (ranks == 2 ? 2 : 2 * ranks)), slot_bytes};
  };
  const region heads = take_region(head_bytes);
  const region shortest = ranks == 2 ? take_region(paired_head_bytes) : heads;
  // A piece may have a size after it. That also keeps the bodies out of one set of the cache.
  const std::size_t pieces = (ranks - 1) * (sizes_.piece_for_each + slot_sizes::line_bytes);
  const region bodies =
      take_region(round_up(std::max(pieces, slot_sizes::capacity) + 1, false_sharing_range));

  for (int parity = 0; base != nullptr && parity < 2; ++parity) {
    const auto row_in = [&](const region& slots, std::size_t offset = 0) {
      const auto stride = static_cast<std::ptrdiff_t>(slots.slot_bytes);
      row result{slots.start + offset + (stride * parity * (ranks == 2 ? 1 : sizes_.ranks)),
                 ranks == 2 && parity == 1 ? -stride : stride, nullptr, nullptr};
      result.own = result[sizes_.own_rank];
      result.partner = ranks == 2 ? result[1 - sizes_.own_rank] : nullptr;
      return result;
    };
    views_[parity] = {{{row_in(shortest), row_in(shortest, sizeof(head))},
                       {row_in(heads), row_in(heads, sizeof(head))},
                       {row_in(heads), row_in(bodies)}}};
  }
  return used;
}

task shared_slots::set_up(exchange& self) {
  shared_heap& heap = *team_.actor().heap();
  mapping block;
  if (sizes_.own_rank == 0)
    block = try_mapping([&] { return heap.allocate(lay_out(nullptr)); });
  block_name name = block.name();
  const broadcast announcement{{&name, sizeof name, &byte_type()}, 0};
  co_await broadcast_by_tree(self, announcement);
  if (sizes_.own_rank != 0 && name.bytes != 0)
    block = try_mapping([&] { return heap.attach(name); });

  bool all_mapped = block.data() != nullptr;
  const allreduce vote = unanimity(all_mapped);
  co_await allreduce_by_doubling(self, vote);
  if (all_mapped) {
    slots_in_process.fetch_add(1, std::memory_order_relaxed);
    block_ = std::move(block);
    lay_out(block_.data());
  } else if (sizes_.own_rank == 0 && block.data() != nullptr) {
    block.discard();
  }
}

task shared_slots::queue(exchange& self, std::uint64_t place) {
  const count_reaches earlier_calls(ended_, place - 1);
  co_await self.until(earlier_calls);
  try {
    if (place == 1)
      co_await set_up(self);
  } catch (...) {
    leave(place);
    throw;
  }
  if (!is_mapped())
    leave(place);
}

} // namespace missive::collectives
