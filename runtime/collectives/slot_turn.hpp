#pragma once

#include "runtime/collectives/shared_slots.hpp"

#include <algorithm>

namespace missive::collectives {

/// One rank's use of the slots: fill `own_data`, `publish`, wait until this holds, read
/// the others' data, and `end`. The turns before it must have ended.
class slot_turn final : public condition {
public:
  /// In place of a length: the call must use messages, as this rank's data is on a GPU or too long.
  static constexpr std::size_t refusal = SIZE_MAX;

  /// This rank writes `bytes`, and so does every other if the turn `is_uniform`.
  slot_turn(shared_slots& slots, std::size_t bytes, bool is_uniform) noexcept
      : slots_(slots), number_(++slots.turns_), view_(slots.view_for(number_, bytes, is_uniform)),
        is_uniform_(is_uniform) {}

  [[nodiscard]] int rank() const noexcept { return slots_.sizes_.own_rank; }
  [[nodiscard]] int size() const noexcept { return slots_.sizes_.ranks; }
  /// Which of its streams for the other ranks `source` means for this one.
  [[nodiscard]] std::size_t own_stream_of(int source) const noexcept {
    return static_cast<std::size_t>(rank() > source ? rank() - 1 : rank());
  }

  /// With two ranks, this may be overwritten as soon as it is published.
  [[nodiscard]] std::byte* own_data() const noexcept { return view_.data.own; }
  /// In a uniform turn. The other rank's if there are two, or else null.
  [[nodiscard]] const std::byte* partner_data() const noexcept { return view_.data.partner; }
  [[nodiscard]] const std::byte* data_of(int rank) const noexcept { return view_.data[rank]; }
  /// In any turn, of a rank that wrote `bytes`.
  [[nodiscard]] const std::byte* data_of(int rank, std::size_t bytes) const noexcept {
    return slots_.view_for(number_, bytes, is_uniform_).data[rank];
  }

  [[gnu::always_inline]] void publish(std::size_t length) const noexcept {
    head& own = head_at(view_.heads.own);
    own.length = length;
    own.number.store(number_, std::memory_order_release);
    light_fence();
    for (const auto& watchers : slots_.watchers_)
      if (watchers.load(std::memory_order_relaxed) != 0) [[unlikely]]
        return wake_watchers();
  }

  [[nodiscard]] bool holds() const noexcept override {
    return all_others([this](const head& other) { return is_published(other); });
  }

  void arm() const noexcept override;
  [[nodiscard]] wait_subject subject() const noexcept override { return {.team = &slots_.team_}; }

  /// For a blocking call. The others usually come sooner than the progress loop would go round.
  void wait() const {
    for (int spins = slots_.crowded_ ? 0 : 64; !holds(); --spins) {
      if (spins == 0)
        return wait_longer();
      cpu_relax();
    }
  }

  /// What another rank has published.
  [[nodiscard]] std::size_t length_of(int rank) const noexcept {
    return head_at(view_.heads[rank]).length;
  }

  [[nodiscard]] bool others_have(std::size_t length) const noexcept {
    return all_others([&](const head& other) { return other.length == length; });
  }

  [[nodiscard]] std::size_t longest_of_others() const noexcept {
    std::size_t longest = 0;
    static_cast<void>(all_others([&](const head& other) {
      longest = std::max(longest, other.length);
      return true;
    }));
    return longest;
  }

  void end() const noexcept {
    if (is_watching_.load(std::memory_order_relaxed)) [[unlikely]]
      stop_watching();
  }

private:
  using head = shared_slots::head;

  [[nodiscard]] static head& head_at(std::byte* slot) noexcept {
    return *reinterpret_cast<head*>(slot);
  }

  [[nodiscard]] bool is_published(const head& slot) const noexcept {
    return slot.number.load(std::memory_order_acquire) == number_;
  }

  template <class Predicate>
  [[nodiscard]] bool all_others(Predicate test) const noexcept {
    if (view_.heads.partner != nullptr) [[likely]]
      return test(head_at(view_.heads.partner));
    for (int other = 0; other < size(); ++other)
      if (!test(head_at(view_.heads[other])))
        return false;
    return true;
  }

  void wait_longer() const;
  void wake_watchers() const noexcept;
  void stop_watching() const noexcept;

  shared_slots& slots_;
  std::uint64_t number_;
  const shared_slots::view& view_;
  bool is_uniform_;
  mutable std::atomic<bool> is_watching_ = false;
};

} // namespace missive::collectives
