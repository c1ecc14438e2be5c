#pragma once

#include "runtime/collectives/shapes.hpp"
#include "runtime/collectives/slot_turn.hpp"

#include <algorithm>

namespace missive::collectives {

/// What a collective writes into the shared slots, and makes of the others'. Besides the members of
/// `slot_streams`, a plan has:
///
/// - `fits()`: whether to use slots, judging only by what is equal on all ranks;
/// - `room(bytes)`: what a turn takes of this rank's slot, to move so much of each stream;
/// - `write(turn, piece)` and `read(turn, piece)`;
/// - perhaps `copy_own(rank)`: what needs nothing from the others, while they are awaited.
template <class Call>
struct slot_plan;

/// A rank publishes streams of bytes, a piece of each in a turn.
struct slot_streams {
  /// Of this rank's longest, or `slot_turn::refusal`.
  std::size_t length;
  std::size_t piece_bytes;
  /// Whether all ranks have the same `length`. If not, they learn each other's in the first turn.
  bool is_uniform = true;

  /// How much of a stream of `bytes` lies in the piece at `offset`.
  [[nodiscard]] std::size_t part_of(std::size_t bytes, std::size_t offset) const noexcept {
    return std::min(bytes - std::min(bytes, offset), piece_bytes);
  }

  /// What doesn't depend on the other's head lets the processor fetch head and data at once.
  [[nodiscard]] std::size_t length_of(const slot_turn& turn, int other) const noexcept {
    return is_uniform ? length : turn.length_of(other);
  }

  [[nodiscard]] bool takes_at_most(std::size_t turns) const noexcept {
    return length <= turns * piece_bytes;
  }
};

using byte_range = interval<std::size_t>;

/// How far a call has come on the slots. All ranks agree on all but the `outcome`.
struct slot_progress {
  std::size_t offset = 0;
  bool is_over = false;
  /// Nothing has been moved, and the call must use messages.
  bool is_refused = false;
  errc outcome = errc::ok;
};

/// One turn of a plan, on either side of the wait for the other ranks.
template <class Call>
class slot_step {
public:
  [[gnu::always_inline]] slot_step(shared_slots& slots, const slot_plan<Call>& plan,
                                   slot_progress& progress)
      : plan_(plan), progress_(progress),
        piece_{progress.offset, plan.part_of(plan.length, progress.offset)},
        turn_(slots, plan.room(piece_.count), plan.is_uniform) {
    if (!plan.is_uniform && plan.length == slot_turn::refusal) [[unlikely]] {
      turn_.publish(slot_turn::refusal);
      return;
    }
    plan.write(turn_, piece_);
    turn_.publish(plan.length);
    if constexpr (requires { plan.copy_own(0); })
      if (piece_.first == 0)
        progress.outcome = plan.copy_own(turn_.rank());
  }

  [[nodiscard]] const slot_turn& turn() const noexcept { return turn_; }

  [[gnu::always_inline]] void finish() const {
    const std::size_t longest =
        plan_.is_uniform ? plan_.length : std::max(plan_.length, turn_.longest_of_others());
    if (plan_.is_uniform ? turn_.others_have(longest) : longest != slot_turn::refusal) [[likely]] {
      progress_.outcome = std::max(progress_.outcome, plan_.read(turn_, piece_));
      progress_.offset += plan_.piece_bytes;
      progress_.is_over = progress_.offset >= longest;
    } else {
      progress_.is_refused = std::max(longest, turn_.longest_of_others()) == slot_turn::refusal;
      progress_.outcome = progress_.is_refused ? errc::ok : errc::truncated;
      progress_.is_over = true;
    }
    turn_.end();
  }

private:
  const slot_plan<Call>& plan_;
  slot_progress& progress_;
  byte_range piece_;
  slot_turn turn_;
};

} // namespace missive::collectives
