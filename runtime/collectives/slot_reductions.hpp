#pragma once

#include "runtime/collectives/collectives.hpp"
#include "runtime/collectives/slot_step.hpp"

#include <bit>
#include <cstring>

// The plans of the reductions, for built-in operations on dense types. They bracket their operands
// as the algorithms over messages do, so a result doesn't change when a communicator gets slots.

namespace missive::collectives {

class slot_reduction : public slot_streams {
protected:
  slot_reduction(const reduction_arguments& call, std::size_t piece)
      : slot_streams{make_buffer(nullptr, call.count, call.op.type()).bytes, piece}, op_(call.op),
        input_(displace(call.input, op_.type().true_lower_bound())),
        output_(displace(call.output, op_.type().true_lower_bound())) {}

  void apply(void* out, const void* left, const void* right, std::size_t bytes) const noexcept {
    op_.kernel()(out, left, right, bytes >> std::countr_zero(op_.element_size()));
  }

  /// Reduces `bytes` at `operand(rank)` of all `ranks`, as `allreduce_by_doubling` and `halve` do.
  template <class Operand>
  void reduce_over_cube(std::byte* out, std::size_t bytes, int ranks,
                        const Operand& operand) const noexcept;

  const reduction& op_;
  const std::byte* input_;
  std::byte* output_;
};

template <>
struct slot_plan<allreduce> : slot_reduction {
  slot_plan(const allreduce& call, const slot_sizes& sizes)
      : slot_reduction(call, slot_sizes::capacity), ranks_(sizes.ranks) {}

  [[nodiscard]] bool fits() const noexcept {
    return op_.kernel() != nullptr && length != 0 && (ranks_ == 2 || length * ranks_ <= most_read);
  }

  static std::size_t room(std::size_t bytes) noexcept { return bytes; }

  void write(const slot_turn& turn, byte_range piece) const noexcept {
    std::byte* const slot = turn.own_data();
    if (piece.count == sizeof(double))
      std::memcpy(slot, input_ + piece.first, sizeof(double));
    else
      std::memcpy(slot, input_ + piece.first, piece.count);
  }

  [[nodiscard]] errc read(const slot_turn& turn, byte_range piece) const noexcept {
    if (const std::byte* const other = turn.partner_data()) {
      const std::byte* const own = input_ + piece.first;
      const bool is_left = turn.rank() == 0;
      apply(output_ + piece.first, is_left ? own : other, is_left ? other : own, piece.count);
    } else {
      reduce_all(turn);
    }
    return errc::ok;
  }

private:
  /// Every rank reduces all slots. Beyond this many bytes of them, sharing the work is faster.
  static constexpr std::size_t most_read = std::size_t{64} * 1024;

  void reduce_all(const slot_turn& turn) const noexcept;

  int ranks_;
};

/// A rank has a stream for each other rank, and all are as long as the longest part of the result.
template <>
struct slot_plan<reduce_scatter> : slot_reduction {
  slot_plan(const reduce_scatter& call, const slot_sizes& sizes);

  [[nodiscard]] bool fits() const noexcept { return fits_; }
  [[nodiscard]] std::size_t room(std::size_t bytes) const noexcept {
    return slot_sizes::stride_for(bytes) * streams_;
  }
  void write(const slot_turn& turn, byte_range piece) const noexcept;
  [[nodiscard]] errc read(const slot_turn& turn, byte_range piece) const noexcept;

private:
  [[nodiscard]] std::size_t bytes_of(int rank) const noexcept {
    return call_.count_of(rank) * op_.type().size();
  }

  const reduce_scatter& call_;
  std::size_t streams_;
  /// Where this rank's own part of the input begins.
  std::size_t own_start_ = 0;
  bool is_in_pairs_;
  bool fits_;
};

} // namespace missive::collectives
