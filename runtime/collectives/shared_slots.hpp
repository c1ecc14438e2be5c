#pragma once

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
  static constexpr std::uint64_t crowded_weight = 16;
  /// Each takes one of the mappings that the kernel allows a process.
  static constexpr int most_in_a_process = 1024;

  /// The bytes that each of `size` ranks can write in one turn: a power of two.
  [[nodiscard]] static std::size_t capacity_for(int size) noexcept;

  /// The slots for a call that needs `turns`, or null if it has to use messages. All members get
  /// the same answer.
  [[nodiscard]] static shared_slots* for_call(communicator& team, call_series& series,
                                              std::uint64_t turns);

  explicit shared_slots(communicator& team) noexcept;
  shared_slots(const shared_slots&) = delete;
  shared_slots& operator=(const shared_slots&) = delete;
  ~shared_slots();

  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] bool is_mapped() const noexcept { return block_.data() != nullptr; }

  /// Whether a call can take its turns at once, with no `queue`.
  [[nodiscard]] bool is_free() const noexcept {
    return ended_.load(std::memory_order_acquire) == booked_ && is_mapped();
  }

  /// Reserves the next `turns` for the call being made, and returns the number of the first.
  [[nodiscard]] std::uint64_t book(std::uint64_t turns) noexcept {
    booked_ += turns;
    return booked_ - turns + 1;
  }

  /// Ends the turns up to `last` without taking them. All ranks do so, and each only once it knows
  /// that the others have left the last turn that was taken.
  void skip_to(std::uint64_t last) noexcept { ended_.store(last, std::memory_order_release); }

  /// Waits for this rank's turns before `first`. The very first call sets the slots up; if any rank
  /// fails to, none `is_mapped`, and all `turns` are over without being taken.
  task queue(exchange& self, std::uint64_t first, std::uint64_t turns);

private:
  friend class slot_turn;
  using word = std::atomic<std::uint64_t>;

  /// A slot begins with this. Short data follows it, and longer data lies in the slot's body.
  struct head {
    /// Of the turn that last wrote the slot.
    word number;
    std::size_t bytes;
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

  [[nodiscard]] const view& view_for(std::uint64_t number, std::size_t bytes) const noexcept {
    const auto& views = views_[number % 2];
    if (bytes <= paired_head_bytes - sizeof(head))
      return views[0];
    return bytes <= head_bytes - sizeof(head) ? views[1] : views[2];
  }

  task set_up(exchange& self);
  /// Points the members below into a block at `base`, and returns its size.
  std::size_t lay_out(std::byte* base) noexcept;

  communicator& team_;
  int rank_;
  int size_;
  bool crowded_;
  std::size_t capacity_;
  mapping block_;
  std::uint64_t booked_ = 0;
  word ended_ = 0;

  std::atomic<int>* departures_ = nullptr;
  /// A bit for each rank that may be asleep.
  std::span<word> watchers_;
  seating seats_;
  /// For even and odd turns; for the shortest, short and long data.
  std::array<std::array<view, 3>, 2> views_{};
};

} // namespace missive::collectives
