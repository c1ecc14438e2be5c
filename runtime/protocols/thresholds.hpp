#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

// Where one way of moving a message gives way to the next. `bench/compare sizes` shows the effect.

namespace missive::thresholds {

/// Up to here a message is one frame. Beyond it, pieces let both cores copy at once.
inline constexpr std::size_t whole = 16 << 10;

/// Below this, a direct copy isn't worth setting up.
inline constexpr std::size_t direct_copy = 16 << 10;

/// From here it pays to have the sender copy a part.
inline constexpr std::size_t shared_copy = 64 << 10;

/// From here one copy from mapped memory beats the channel. Below, it wins only if the program
/// leaves its buffers alone, since it moves their lines into the other rank's cache.
inline constexpr std::size_t mapped_copy = 256 << 10;

/// From here a message would only push itself out of the caches, so it is stored past them.
inline constexpr std::size_t uncached = 8 << 20;

/// A peer is ahead once this much of its data waits for receives.
inline constexpr std::size_t ahead = 32 << 10;

/// The most that is lent to a channel at once, since steps of other messages wait behind it.
inline constexpr std::size_t loan = 4 << 20;

/// A channel that takes pieces of this size streams faster than the kernel copies.
inline constexpr std::size_t roomy_channel = 32 << 10;

/// The size of a message's pieces: a power of two, which wastes none of a channel's buffers.
/// Packing is slower than copying, so its pipeline gains from starting sooner.
[[nodiscard]] constexpr std::size_t piece(std::size_t bytes, bool needs_packing) noexcept {
  return std::clamp<std::size_t>(std::bit_floor(bytes / (needs_packing ? 8 : 6)),
                                 needs_packing ? 8 << 10 : 16 << 10, 64 << 10);
}

} // namespace missive::thresholds
