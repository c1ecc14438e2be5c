#pragma once

#include "runtime/collectives/collectives.hpp"
#include "runtime/collectives/shapes.hpp"
#include "runtime/collectives/slot_turn.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

// What each collective writes into the shared slots, and makes of the others'.

namespace missive::collectives {

using byte_range = interval<std::size_t>;

/// Each rank publishes `streams` streams of `length` bytes. Two ranks may take several turns for
/// that, a `piece` at a time. `fits` judges only by what is equal on all ranks.
template <class Call>
struct slot_plan;

template <>
struct slot_plan<barrier> {
  slot_plan(const barrier& /*call*/, int /*size*/) noexcept {}

  static bool fits(int /*size*/, std::size_t /*capacity*/) noexcept { return true; }
  static void write(const slot_turn& /*turn*/, byte_range /*piece*/) noexcept {}
  static void read(const slot_turn& /*turn*/, byte_range /*piece*/) noexcept {}

  static constexpr std::size_t streams = 1;
  static constexpr std::size_t length = 0;
};

template <>
struct slot_plan<allreduce> {
  slot_plan(const allreduce& call, int /*size*/)
      : length(make_buffer(nullptr, call.count, call.op.type()).bytes), op_(call.op),
        input_(displace(call.input, op_.type().true_lower_bound())),
        output_(displace(call.output, op_.type().true_lower_bound())) {}

  [[nodiscard]] bool fits(int size, std::size_t capacity) const noexcept {
    return op_.kernel() != nullptr && length != 0 &&
           (size == 2 || (length <= capacity && length * size <= most_read));
  }

  void write(const slot_turn& turn, byte_range piece) const noexcept {
    std::byte* const slot = turn.own_data();
    if (piece.count == sizeof(double))
      std::memcpy(slot, input_ + piece.first, sizeof(double));
    else
      std::memcpy(slot, input_ + piece.first, piece.count);
  }

  void read(const slot_turn& turn, byte_range piece) const noexcept {
    const std::byte* const other = turn.partner_data();
    if (other == nullptr)
      return reduce_all(turn);
    const std::byte* const own = input_ + piece.first;
    const bool is_left = turn.rank() == 0;
    apply(output_ + piece.first, is_left ? own : other, is_left ? other : own, piece.count);
  }

  static constexpr std::size_t streams = 1;
  std::size_t length;

private:
  /// Every rank reduces all slots. Beyond this many bytes of them, sharing the work is faster.
  static constexpr std::size_t most_read = std::size_t{64} * 1024;

  void apply(void* out, const void* left, const void* right, std::size_t bytes) const noexcept {
    op_.kernel()(out, left, right, bytes >> std::countr_zero(op_.element_size()));
  }

  void reduce_all(const slot_turn& turn) const noexcept;

  const reduction& op_;
  const std::byte* input_;
  std::byte* output_;
};

/// What allgather and alltoall have in common: each rank gets a block from every rank.
struct block_plan {
  /// Blocks that vary, or don't match this rank's own, are left to messages.
  block_plan(const blocks& all, std::size_t sent_bytes, std::size_t stream_count)
      : incoming(all), streams(stream_count),
        length(all.is_regular() && all(0).bytes == sent_bytes ? sent_bytes : 0) {}

  [[nodiscard]] bool fits(int size, std::size_t capacity) const noexcept {
    return length != 0 && (size == 2 ? length <= most_for_two : length * streams <= capacity);
  }

  /// Beyond this, messages can be copied once instead of twice.
  static constexpr std::size_t most_for_two = std::size_t{1} << 20;

  const blocks& incoming;
  std::size_t streams;
  std::size_t length;
};

template <>
struct slot_plan<allgather> : block_plan {
  slot_plan(const allgather& call, int /*size*/)
      : block_plan(call.all, (call.own ? call.own.data() : call.all(0)).bytes, 1), own_(call.own) {}

  void write(const slot_turn& turn, byte_range piece) const;
  /// What needs nothing from the others, and so is done while they are awaited.
  void copy_own(int rank) const;
  void read(const slot_turn& turn, byte_range piece) const;

private:
  const array& own_;
};

/// A rank's streams go to the ranks above it, around the circle.
template <>
struct slot_plan<alltoall> : block_plan {
  slot_plan(const alltoall& call, int size)
      : block_plan(call.incoming, (call.outgoing ? call.outgoing : call.incoming)(0).bytes,
                   size - 1),
        outgoing_(call.outgoing ? call.outgoing : call.incoming) {}

  void write(const slot_turn& turn, byte_range piece) const;
  void copy_own(int rank) const;
  void read(const slot_turn& turn, byte_range piece) const;

private:
  const blocks& outgoing_;
};

/// One turn of a plan, on either side of the wait for the other ranks.
template <class Call>
class slot_step {
public:
  [[gnu::always_inline]] slot_step(shared_slots& slots, const slot_plan<Call>& plan,
                                   std::uint64_t number, std::size_t offset)
      : plan_(plan), piece_{offset, std::min(plan.length - offset, slots.capacity())},
        turn_(slots, number, piece_.count * plan.streams) {
    plan.write(turn_, piece_);
    turn_.publish();
    if constexpr (requires { plan.copy_own(0); })
      if (offset == 0)
        plan.copy_own(turn_.rank());
  }

  [[nodiscard]] const slot_turn& turn() const noexcept { return turn_; }

  [[gnu::always_inline]] errc finish() const {
    const bool is_sound = turn_.sizes_agree();
    if (is_sound) [[likely]]
      plan_.read(turn_, piece_);
    turn_.end();
    return is_sound ? errc::ok : errc::truncated;
  }

private:
  const slot_plan<Call>& plan_;
  byte_range piece_;
  slot_turn turn_;
};

} // namespace missive::collectives
