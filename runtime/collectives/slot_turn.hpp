#pragma once

#include "runtime/collectives/shared_slots.hpp"

namespace missive::collectives {

/// One rank's use of the slots: fill `own_data`, `publish`, wait until this holds, read
/// the others' data, and `end`. The turns before it must have ended.
class slot_turn final : public condition {
public:
  /// Every rank writes `bytes`.
  slot_turn(shared_slots& slots, std::uint64_t number, std::size_t bytes) noexcept
      : slots_(slots), view_(slots.view_for(number, bytes)), number_(number), bytes_(bytes) {}

  [[nodiscard]] int rank() const noexcept { return slots_.rank_; }
  [[nodiscard]] int size() const noexcept { return slots_.size_; }

  /// With two ranks, this may be overwritten as soon as it is published.
  [[nodiscard]] std::byte* own_data() const noexcept { return view_.data.own; }
  /// The other rank's if there are two, or else null.
  [[nodiscard]] const std::byte* partner_data() const noexcept { return view_.data.partner; }
  [[nodiscard]] const std::byte* data_of(int rank) const noexcept { return view_.data[rank]; }

  void publish() const noexcept { publish_as(bytes_); }

  /// Publishes no data, but that the call must use messages, as this rank's data is on a GPU.
  void refuse() const noexcept { publish_as(refusal); }
  [[nodiscard]] bool is_refused() const noexcept {
    return !all_others([](const head& other) { return other.bytes != refusal; });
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

  /// Whether the others wrote as much as this rank. Only a wrong program makes them differ.
  [[nodiscard]] bool sizes_agree() const noexcept {
    return all_others([this](const head& other) { return other.bytes == bytes_; });
  }

  void end() const noexcept {
    if (is_watching_.load(std::memory_order_relaxed)) [[unlikely]]
      stop_watching();
    slots_.ended_.store(number_, std::memory_order_release);
  }

private:
  using head = shared_slots::head;

  static constexpr std::size_t refusal = SIZE_MAX;

  void publish_as(std::size_t bytes) const noexcept {
    head& own = head_at(view_.heads.own);
    own.bytes = bytes;
    own.number.store(number_, std::memory_order_release);
    light_fence();
    for (const auto& watchers : slots_.watchers_)
      if (watchers.load(std::memory_order_relaxed) != 0) [[unlikely]]
        return wake_watchers();
  }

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
  const shared_slots::view& view_;
  std::uint64_t number_;
  std::size_t bytes_;
  mutable std::atomic<bool> is_watching_ = false;
};

} // namespace missive::collectives
