#pragma once

#include "base/arithmetic.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>

// Where one way of moving a message gives way to the next. `bench/compare sizes` shows the effect.

namespace missive::thresholds {

inline std::size_t knob(const char* name, std::size_t value) { const char* t = std::getenv(name); return t ? std::atol(t) : value; }

/// Up to here a message is one frame. Beyond it, pieces let both cores copy at once.
inline const std::size_t whole = knob("K_WHOLE", 16384);

/// From here a buffer that the receiver can map is copied once instead of twice.
inline const std::size_t mapped_copy = knob("K_MAPPED", 16 << 10);

/// A channel that takes pieces of this size streams faster than the kernel copies.
inline constexpr std::size_t roomy_channel = 32 << 10;

/// From here it pays to have the sender copy a part.
inline const std::size_t shared_copy = knob("K_SHARED", 16 << 10);

inline const std::size_t k_div = knob("K_DIV", 16), k_pk = knob("K_PK", 8192), k_min = knob("K_MIN", 16384), k_max = knob("K_MAX", 65536);

/// The size of a message's pieces: a multiple of 64, so that no element is split.
[[nodiscard]] inline std::size_t piece(std::size_t bytes, bool needs_packing) noexcept {
  if (needs_packing) return std::clamp<std::size_t>(round_up(bytes / k_div, 4096), k_pk, k_max);
  return std::clamp<std::size_t>(round_up(bytes / k_div, 4096), k_min, k_max);
}

} // namespace missive::thresholds
