#pragma once

#include <cstddef>

// Where one algorithm gives way to another.

namespace missive::collectives {

inline constexpr std::size_t kibibyte = 1024;

/// Up to this many ranks, one round of messages between all of them beats several rounds.
inline constexpr int few_ranks = 8;
/// Forwarding a block through other ranks costs less than its own message up to this size.
inline constexpr std::size_t small_block = kibibyte;
/// From this size on, a message's time is nearly all copying, so more steps cost nothing.
inline constexpr std::size_t large_block = 32 * kibibyte;
/// From this size on, halving saves more in copies than its extra steps cost.
inline constexpr std::size_t halving_bytes = 32 * kibibyte;
/// From this size on, it pays to pass pieces from rank to rank, though each waits for the last.
inline constexpr std::size_t pipeline_bytes = 2048 * kibibyte;

/// Up to this many ranks that share cores, and this many bytes from each, one of them can serve
/// all.
inline constexpr int most_ranks_for_hub = 48;
inline constexpr std::size_t most_for_hub = 16 * kibibyte;

/// Beyond this size, it is better that all ranks of a host share the copying and the arithmetic.
inline constexpr std::size_t most_for_leaders = 256 * kibibyte;

} // namespace missive::collectives
