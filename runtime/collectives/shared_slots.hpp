#pragma once

#include "base/arithmetic.hpp"
#include "base/fence.hpp"
#include "runtime/collectives/exchange.hpp"
#include "runtime/collectives/seating.hpp"
#include "runtime/collectives/task.hpp"
#include "transports/shared_heap.hpp"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

namespace missive::collectives {

/// How much a rank of a communicator moves in one turn.
struct slot_sizes {
  explicit slot_sizes(const communicator& team) noexcept;

  /// Where a slot has several streams, what each takes of it for so many bytes.
  [[nodiscard]] static constexpr std::size_t stride_for(std::size_t bytes) noexcept {
    return round_up(bytes, bytes < 8 * line_bytes ? sizeof(std::size_t) : line_bytes);
  }

  static constexpr std::size_t line_bytes = 64;
  /// Small enough to stay in a core's cache. Only pages that are used take memory.
  static constexpr std::size_t capacity = std::size_t{128} * 1024;

  int own_rank;
  int ranks;
  /// Of a stream that all others read, and of each stream where there is one for each reader.
  std::size_t piece_for_all;
  std::size_t piece_for_each;
  /// Longer streams for one reader are better sent as messages, which need only one copy.
  std::size_t longest_for_each;
};

/// Memory that all members of a communicator map, and use in numbered turns. In a turn each rank
/// writes its own slot and then reads everyone's. That is one cache miss deep, and where ranks
/// share cores each has to run only once.
///
/// Turns alternate between two rows of slots. A rank can be only one turn ahead of another, so
/// nobody still reads the slot that it writes. Two ranks swap slots instead: each writes the lines
/// that it has just read, and so already has in its cache.
class shared_slots {
public:
  /// Setting up takes about 40 microseconds: what this many turns would have saved.
  static constexpr std::uint64_t turns_before_setup = 512;
  /// On a crowded host a turn saves context switches, and counts this many times.
  static constexpr std::uint64_t crowded_weight = 64;
  /// Each takes one of the mappings that the kernel allows a process.
  static constexpr int most_in_a_process = 1024;

  /// False once it is known that a series will never have slots.
  [[nodiscard]] static bool may_serve(const call_series& series) noexcept {
    return series.slots || series.forgone_turns < turns_before_setup;
  }

  /// The slots for a call that needs `turns`, or null if it has to use messages. All members get
  /// the same answer.
  [[nodiscard]] static shared_slots* for_call(communicator& team, call_series& series,
                                              std::uint64_t turns);

  explicit shared_slots(communicator& team) noexcept;
  shared_slots(const shared_slots&) = delete;
  shared_slots& operator=(const shared_slots&) = delete;
  ~shared_slots();

  [[nodiscard]] const slot_sizes& sizes() const noexcept { return sizes_; }
  [[nodiscard]] bool is_mapped() const noexcept { return block_.data() != nullptr; }

  /// Whether a call can take its turns at once, with no `queue`.
  [[nodiscard]] bool is_free() const noexcept {
    return ended_.load(std::memory_order_acquire) == booked_ && is_mapped();
  }

  /// Gives the call being made its place in the order of the calls.
  [[nodiscard]] std::uint64_t book() noexcept { return ++booked_; }

  /// Waits until this rank's calls before `place` have left. The very first sets the slots up. If
  /// any rank fails to, none `is_mapped`, and the call has left too.
  task queue(exchange& self, std::uint64_t place);

  /// Lets the next call take its turns.
  void leave(std::uint64_t place) noexcept { ended_.store(place, std::memory_order_release); }

private:
  friend class slot_turn;
  using word = std::atomic<std::uint64_t>;

  /// A slot begins with this. Short data follows it, and longer data lies in the slot's body.
  struct head {
    /// Of the turn that last wrote the slot.
    word number;
    /// Of the writer's longest stream.
    std::size_t length;
  };

  static constexpr std::size_t head_bytes = false_sharing_range;
  /// Two ranks' shortest slots share a cache line, which saves a third of the time of a turn.
  static constexpr std::size_t paired_head_bytes = 32;

  /// One part of every rank's slot, with the places that are needed most worked out beforehand.
  struct row {
    [[nodiscard]] std::byte* operator[](int rank) const noexcept { return first + (stride * rank); }

    std::byte* first;
    std::ptrdiff_t stride;
    std::byte* own;
    /// The other rank's if there are two, or else null.
    std::byte* partner;
  };

  struct view {
    row heads;
    row data;
  };

  /// Ranks that write different amounts must still find each other's heads.
  [[nodiscard]] const view& view_for(std::uint64_t number, std::size_t bytes,
                                     bool is_uniform) const noexcept {
    const auto& views = views_[number % 2];
    if (is_uniform && bytes <= paired_head_bytes - sizeof(head))
      return views[0];
    return bytes <= head_bytes - sizeof(head) ? views[1] : views[2];
  }

  task set_up(exchange& self);
  /// Points the members below into a block at `base`, and returns its size.
  std::size_t lay_out(std::byte* base) noexcept;

  communicator& team_;
  slot_sizes sizes_;
  bool crowded_;
  mapping block_;
  std::uint64_t booked_ = 0;
  word ended_ = 0;
  /// Only the call at the head of the queue uses this.
  std::uint64_t turns_ = 0;

  std::atomic<int>* departures_ = nullptr;
  /// A bit for each rank that may be asleep.
  std::span<word> watchers_;
  seating seats_;
  /// For even and odd turns; for the shortest, short and long data.
  std::array<std::array<view, 3>, 2> views_{};
};

} // namespace missive::collectives
