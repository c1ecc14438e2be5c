#pragma once

#include "runtime/collectives/shared_slots.hpp"

namespace missive::collectives {

/// One rank's use of the slots: fill `data_of` its own rank, `publish`, wait until this holds, read
/// the others' data, and `end`. The turns before it must have ended.
class slot_turn final : public condition {
public:
  /// Every rank writes `bytes`.
  slot_turn(shared_slots& slots, std::uint64_t number, std::size_t bytes) noexcept
      : slots_(slots), number_(number), bytes_(bytes),
        heads_((bytes <= shared_slots::paired_head_bytes - sizeof(head)
                    ? slots.shortest_heads_
                    : slots.heads_)[number % 2]),
        data_(bytes <= shared_slots::head_bytes - sizeof(head)
                  ? shared_slots::row{heads_.first + sizeof(head), heads_.stride}
                  : slots.bodies_[number % 2]) {}

  [[nodiscard]] int rank() const noexcept { return slots_.rank_; }
  [[nodiscard]] int size() const noexcept { return slots_.size_; }

  /// With two ranks, a rank's own data may be overwritten as soon as it is published.
  [[nodiscard]] std::byte* data_of(int rank) const noexcept { return data_[rank]; }

  void publish() const noexcept {
    head& own = head_of(rank());
    own.bytes = bytes_;
    own.number.store(number_, std::memory_order_release);
    light_fence();
    for (const auto& watchers : slots_.watchers_)
      if (watchers.load(std::memory_order_relaxed) != 0) [[unlikely]]
        return wake_watchers();
  }

  [[nodiscard]] bool holds() const noexcept override {
    return all_others([this](int other) { return has_published(other); });
  }

  void arm() const noexcept override;

  /// For a blocking call. The others usually come sooner than the progress loop would go round.
  void wait() const {
    for (int spins = slots_.crowded_ ? 0 : 64; !holds(); --spins) {
      if (spins == 0)
        return wait_longer();
      cpu_relax();
    }
  }

  /// Whether the others wrote as much as this rank. Only a wrong program makes them differ.
  [[nodiscard]] bool sizes_agree() const noexcept {
    return all_others([this](int other) { return head_of(other).bytes == bytes_; });
  }

  void end() const noexcept {
    if (is_watching_.load(std::memory_order_relaxed)) [[unlikely]]
      stop_watching();
    slots_.ended_.store(number_, std::memory_order_release);
  }

private:
  struct head {
    /// Of the turn that last wrote the slot.
    std::atomic<std::uint64_t> number;
    std::size_t bytes;
  };

  [[nodiscard]] head& head_of(int rank) const noexcept {
    return *reinterpret_cast<head*>(heads_[rank]);
  }

  [[nodiscard]] bool has_published(int rank) const noexcept {
    return head_of(rank).number.load(std::memory_order_acquire) == number_;
  }

  template <class Predicate>
  [[nodiscard]] bool all_others(Predicate test) const noexcept {
    if (size() == 2)
      return test(1 - rank());
    for (int other = 0; other < size(); ++other)
      if (!test(other))
        return false;
    return true;
  }

  void wait_longer() const;
  [[nodiscard]] bool holds_up_a_rank() const noexcept;
  void wake_watchers() const noexcept;
  void stop_watching() const noexcept;

  shared_slots& slots_;
  std::uint64_t number_;
  std::size_t bytes_;
  shared_slots::row heads_;
  shared_slots::row data_;
  mutable std::atomic<bool> is_watching_ = false;
};

} // namespace missive::collectives
