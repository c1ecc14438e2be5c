#pragma once

#include "base/arithmetic.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace missive {

/// Divides one direct copy between its two ranks. The receiver claims pieces from the front and
/// the sender from the back, so each keeps its part in its own cache from one message to the next,
/// and a sender that is busy elsewhere delays nobody.
class shared_copy {
public:
  enum class side : bool { receiver, sender };

  /// `ticket` tells this copy from earlier ones that used `word`.
  shared_copy(std::atomic<std::uint64_t>& word, std::uint32_t ticket, std::size_t bytes) noexcept
      : word_(word), ticket_(ticket), bytes_(bytes),
        pieces_(std::clamp<std::size_t>(bytes / largest_piece / 2 * 2, 2, 4096)) {}

  /// The receiver does this before it invites the sender.
  void open() const noexcept {
    word_.store(std::bit_cast<std::uint64_t>(claims{ticket_, 0, 0}), std::memory_order_relaxed);
  }

  struct outcome {
    bool took_part = false;
    bool failed = false;
  };

  /// Claims pieces until none is left, and calls `copy(offset, bytes)` for each until one fails.
  template <class Copy>
  outcome work(side own, Copy copy) const {
    outcome result;
    std::uint64_t seen = word_.load(std::memory_order_relaxed);
    for (;;) {
      auto state = std::bit_cast<claims>(seen);
      if (state.ticket != ticket_ || state.front + state.back >= pieces_)
        return result;
      const std::size_t piece = own == side::receiver ? state.front++ : pieces_ - ++state.back;
      const auto claimed = std::bit_cast<std::uint64_t>(state);
      if (!word_.compare_exchange_weak(seen, claimed))
        continue;
      seen = claimed;
      result.took_part = true;
      result.failed = result.failed || !copy(start(piece), start(piece + 1) - start(piece));
    }
  }

  /// For the receiver, after its `work`.
  [[nodiscard]] bool sender_took_part() const noexcept {
    return std::bit_cast<claims>(word_.load(std::memory_order_relaxed)).back != 0;
  }

private:
  static constexpr std::size_t largest_piece = std::size_t{1} << 20;

  struct claims {
    std::uint32_t ticket;
    std::uint16_t front;
    std::uint16_t back;
  };

  [[nodiscard]] std::size_t start(std::size_t piece) const noexcept {
    return std::min(bytes_, piece * round_up(divide_up(bytes_, pieces_), 64));
  }

  std::atomic<std::uint64_t>& word_;
  std::uint32_t ticket_;
  std::size_t bytes_;
  std::size_t pieces_;
};

} // namespace missive
