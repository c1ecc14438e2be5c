#pragma once

#include <bit>
#include <cstdint>

namespace missive {

/// This process's number for a process of some job. Its own job's ranks come first, in order.
using peer_id = std::uint32_t;

/// A rank is split into this many actors, each with its own mailbox and channels.
inline constexpr unsigned shard_count = 8;

/// One bit for each shard.
using shard_set = std::uint32_t;

inline constexpr shard_set all_shards = (1U << shard_count) - 1;

[[nodiscard]] constexpr shard_set only_shard(unsigned shard) noexcept {
  return 1U << shard;
}

/// Calls `visit` with the index of each set bit, lowest first.
template <class Word, class Visitor>
[[gnu::always_inline]] inline void for_each_bit(Word bits, Visitor visit) {
  for (; bits != 0; bits &= bits - 1)
    visit(static_cast<unsigned>(std::countr_zero(bits)));
}

} // namespace missive
