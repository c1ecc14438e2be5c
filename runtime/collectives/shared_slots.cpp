#include "runtime/collectives/shared_slots.hpp"

#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/vote.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <exception>

namespace missive::collectives {
namespace {

/// Above this many ranks, reading every slot takes longer than a tree of messages, unless each
/// message also waits for a core.
constexpr int most_uncrowded_ranks = 48;
/// What a rank reads in one turn, at most, unless the slots have their least size.
constexpr std::size_t row_bytes = std::size_t{16} * 1024;
constexpr std::size_t cache_line = 64;
/// A slot is the number of the turn that last wrote it, and then an operand.
constexpr std::size_t number_bytes = sizeof(std::uint64_t);
constexpr std::size_t paired_stride = cache_line / 4;
constexpr int word_bits = 64;

std::atomic<int> slots_in_process = 0;

/// The answer is the same on all members.
bool suits_slots(const communicator& team) {
  const shared_heap* const heap = team.actor().heap();
  if (heap == nullptr || team.size() == 1 ||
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

} // namespace

/// The block holds this, the watchers and the two rows.
struct shared_slots::header {
  /// Both rows for two ranks with tiny operands. The line that brings one rank the other's operand
  /// is then at hand for writing its own next one.
  alignas(false_sharing_range) std::array<std::byte, cache_line> paired_rows;
  alignas(false_sharing_range) std::atomic<int> departed;
};

/// Holds once this rank's earlier turns have ended.
class shared_slots::predecessors final : public condition {
public:
  predecessors(const word& ended, std::uint64_t count) noexcept : ended_(ended), count_(count) {}

  [[nodiscard]] bool holds() const noexcept override {
    return ended_.load(std::memory_order_acquire) == count_;
  }

private:
  const word& ended_;
  std::uint64_t count_;
};

/// One use of the slots. Holds once every rank has contributed.
class shared_slots::turn final : public condition {
public:
  [[gnu::always_inline]] turn(shared_slots& slots, std::uint64_t number,
                              const buffer& operand) noexcept
      : slots_(slots), number_(number), stride_(slots.stride_), row_(slots.rows_) {
    if (slots.size_ == 2 && operand.bytes <= paired_stride - number_bytes) {
      stride_ = paired_stride;
      row_ = slots.shared_header().paired_rows.data();
    }
    row_ += (number % 2) * slots.size_ * stride_;
    contribute(operand);
  }

  [[nodiscard]] bool holds() const noexcept override {
    for (int rank = 0; rank < slots_.size_; ++rank)
      if (rank != slots_.rank_ && number_of(rank).load(std::memory_order_acquire) != number_)
        return false;
    return true;
  }

  void arm() const noexcept override {
    if ((own_watchers().fetch_or(own_bit()) & own_bit()) == 0)
      fence_processes();
  }

  [[gnu::always_inline]] void wait() const {
    for (int spins = slots_.spins_; !holds(); --spins) {
      if (spins == 0) [[unlikely]]
        return slots_.team_.actor().wait(only_shard(slots_.team_.identity().home_shard), *this);
      cpu_relax();
    }
  }

  [[gnu::always_inline]] void reduce(const reduction& op, const buffer& operand,
                                     void* output) const noexcept {
    const fold job{op.kernel(), operand.bytes >> std::countr_zero(op.element_size()),
                   operand.bytes};
    std::byte* const out = displace(output, op.type().true_lower_bound());
    if (slots_.size_ != 2)
      reduce_corners(job, {0, hypercube(slots_.size_).corners()}, out,
                     slots_.partial_results_.data());
    // The other rank's read may have taken this one's slot out of its cache.
    else if (slots_.rank_ == 0)
      job.kernel(out, operand.base, operand_of(1), job.count);
    else
      job.kernel(out, operand_of(0), operand.base, job.count);
  }

  void end() const noexcept {
    if ((own_watchers().load(std::memory_order_relaxed) & own_bit()) != 0) [[unlikely]]
      own_watchers().fetch_and(~own_bit());
    slots_.ended_.store(number_, std::memory_order_release);
  }

private:
  struct fold {
    reduce_kernel kernel;
    std::size_t count;
    std::size_t bytes;
  };

  [[nodiscard]] word& number_of(int rank) const noexcept {
    return *reinterpret_cast<word*>(row_ + (stride_ * rank));
  }
  [[nodiscard]] std::byte* operand_of(int rank) const noexcept {
    return row_ + (stride_ * rank) + number_bytes;
  }
  [[nodiscard]] word& own_watchers() const noexcept {
    return slots_.watchers_[static_cast<unsigned>(slots_.rank_) / word_bits];
  }
  [[nodiscard]] std::uint64_t own_bit() const noexcept {
    return std::uint64_t{1} << (static_cast<unsigned>(slots_.rank_) % word_bits);
  }

  [[gnu::always_inline]] void contribute(const buffer& operand) const noexcept {
    std::byte* const slot = operand_of(slots_.rank_);
    constexpr std::size_t first_line = cache_line - number_bytes;
    if (operand.bytes == sizeof(double)) {
      std::memcpy(slot, operand.base, sizeof(double));
    } else if (operand.bytes != 0) {
      // Others are polling the first line, so it is written last and all at once.
      if (operand.bytes > first_line)
        std::memcpy(slot + first_line, operand.base + first_line, operand.bytes - first_line);
      std::memmove(slot, operand.base, std::min(operand.bytes, first_line));
    }
    number_of(slots_.rank_).store(number_, std::memory_order_release);
    light_fence();
    for (const word& watchers : slots_.watchers_)
      if (watchers.load(std::memory_order_relaxed) != 0) [[unlikely]]
        return slots_.wake_watchers(*this);
  }

  /// Reduces the operands on `corners` as allreduce_by_doubling would, and says where the result
  /// is. It may use `out`, and an operand's room at `spare` for each halving of `corners`.
  const std::byte* reduce_corners(const fold& job, interval<int> corners, std::byte* out,
                                  std::byte* spare) const noexcept {
    if (const int half = corners.count / 2; half != 0) {
      const std::byte* const left = reduce_corners(job, {corners.first, half}, out, spare);
      job.kernel(out, left,
                 reduce_corners(job, {corners.first + half, half}, spare, spare + job.bytes),
                 job.count);
      return out;
    }
    const hypercube cube(slots_.size_);
    const int host = cube.host_of(corners.first);
    if (!cube.has_guest(host))
      return operand_of(host);
    job.kernel(out, operand_of(host - 1), operand_of(host), job.count);
    return out;
  }

  shared_slots& slots_;
  std::uint64_t number_;
  std::size_t stride_;
  std::byte* row_;
};

shared_slots* shared_slots::for_call(exchange& self, std::size_t bytes) {
  // Ranks may start persistent operations in different orders, which turns can't follow.
  if (self.how() == form::persistent)
    return nullptr;
  team_state& state = self.team().collective_state();
  if (bytes > (state.slots ? state.slots->stride_ : slot_bytes(self.size())) - number_bytes)
    return nullptr;
  if (!state.slots && ++state.small_calls == calls_before_setup && suits_slots(self.team()))
    state.slots = std::make_unique<shared_slots>(self.team());
  return state.slots.get();
}

shared_slots::shared_slots(communicator& team)
    : team_(team), rank_(team.rank()), size_(team.size()),
      spins_(team.actor().options().crowded ? 0 : 64), stride_(slot_bytes(size_)),
      partial_results_(stride_ * std::bit_width(static_cast<unsigned>(size_) / 2)) {}

shared_slots::~shared_slots() {
  if (!is_mapped())
    return;
  slots_in_process.fetch_sub(1, std::memory_order_relaxed);
  if (shared_header().departed.fetch_add(1, std::memory_order_acq_rel) + 1 == size_)
    block_.discard();
}

std::size_t shared_slots::slot_bytes(int size) noexcept {
  return std::max(std::bit_floor(row_bytes / static_cast<unsigned>(size)), false_sharing_range);
}

shared_slots::header& shared_slots::shared_header() const noexcept {
  return *reinterpret_cast<header*>(block_.data());
}

task shared_slots::set_up(exchange& self) {
  const std::size_t words = (size_ + word_bits - 1) / word_bits;
  const std::size_t rows_offset =
      sizeof(header) + std::max(std::bit_ceil(words * sizeof(word)), false_sharing_range);
  shared_heap& heap = *team_.actor().heap();

  mapping block;
  if (rank_ == 0)
    block = try_mapping([&] { return heap.allocate(rows_offset + (2 * stride_ * size_)); });
  block_name name = block.name();
  const broadcast announcement{{&name, sizeof name, &byte_type()}, 0};
  co_await broadcast_by_tree(self, announcement);
  if (rank_ != 0 && name.bytes != 0)
    block = try_mapping([&] { return heap.attach(name); });

  bool all_mapped = block.data() != nullptr;
  const allreduce vote = unanimity(all_mapped);
  co_await allreduce_by_doubling(self, vote);
  if (all_mapped) {
    slots_in_process.fetch_add(1, std::memory_order_relaxed);
    block_ = std::move(block);
    watchers_ = {reinterpret_cast<word*>(&shared_header() + 1), words};
    rows_ = block_.data() + rows_offset;
  } else if (rank_ == 0 && block.data() != nullptr) {
    block.discard();
  }
}

task shared_slots::run(exchange& self, const allreduce* call) {
  const std::uint64_t number = ++taken_;
  const predecessors earlier_turns(ended_, number - 1);
  co_await self.until(earlier_turns);
  if (number == 1) {
    try {
      co_await set_up(self);
    } catch (...) {
      ended_.store(number, std::memory_order_release);
      throw;
    }
  }

  if (!is_mapped()) {
    ended_.store(number, std::memory_order_release);
    if (call != nullptr)
      co_await allreduce_by_doubling(self, *call);
    else
      co_await barrier_by_dissemination(self, {});
    co_return;
  }

  const buffer operand =
      call != nullptr ? make_buffer(call->input, call->count, call->op.type()) : buffer{};
  const turn current(*this, number, operand);
  co_await self.until(current);
  if (call != nullptr)
    current.reduce(call->op, operand, call->output);
  current.end();
}

bool shared_slots::is_idle() const noexcept {
  return ended_.load(std::memory_order_acquire) == taken_ && is_mapped();
}

bool shared_slots::try_barrier() {
  if (!is_idle())
    return false;
  const turn current(*this, ++taken_, {});
  current.wait();
  current.end();
  return true;
}

bool shared_slots::try_allreduce(const allreduce& call) {
  const buffer operand = make_buffer(call.input, call.count, call.op.type());
  if (call.op.kernel() == nullptr || operand.bytes == 0 || operand.bytes > stride_ - number_bytes ||
      !is_idle())
    return false;
  const turn current(*this, ++taken_, operand);
  current.wait();
  current.reduce(call.op, operand, call.output);
  current.end();
  return true;
}

// Only the last rank to contribute rings. Of those that get here, the last to pass the fence sees
// the others' slots; one that didn't get here was fenced by the watcher before its last look.
void shared_slots::wake_watchers(const turn& current) const noexcept {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (!current.holds())
    return;
  for (std::size_t index = 0; index < watchers_.size(); ++index)
    for_each_bit(watchers_[index].load(std::memory_order_relaxed), [&](unsigned bit) {
      const auto watcher = static_cast<int>((index * word_bits) + bit);
      team_.actor().heap()->ring(team_.members()->peer(watcher), team_.identity().home_shard);
    });
}

} // namespace missive::collectives
