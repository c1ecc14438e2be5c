#pragma once

#include "runtime/communicators/group.hpp"

#include <cstdint>
#include <span>

// Each takes time in proportion to the sizes of its groups, times their logarithm at most. A rank
// that is out of range or named twice throws `errc::invalid_rank`.

namespace missive {

/// The ranks `first`, `first + stride` and so on, as far as `last`. Laid out as `int[3]`.
struct rank_range {
  int first;
  int last;
  int stride;
};

enum class similarity : std::uint8_t {
  /// The same members in the same order.
  identical,
  /// The same members in another order.
  similar,
  unequal,
};

[[nodiscard]] group_ref include(const group& whole, std::span<const int> ranks);
[[nodiscard]] group_ref exclude(const group& whole, std::span<const int> ranks);

/// A stride that is zero or leads away from `last` throws `errc::invalid_argument`.
[[nodiscard]] group_ref include_ranges(const group& whole, std::span<const rank_range> ranges);
[[nodiscard]] group_ref exclude_ranges(const group& whole, std::span<const rank_range> ranges);

/// All of `first`, then what only `second` has.
[[nodiscard]] group_ref group_union(const group& first, const group& second);
/// These two keep the order of `first`.
[[nodiscard]] group_ref group_intersection(const group& first, const group& second);
[[nodiscard]] group_ref group_difference(const group& first, const group& second);

[[nodiscard]] similarity compare(const group& first, const group& second);

/// The rank in `to` of the member `rank` of `from`, if it has one. Takes logarithmic time.
[[nodiscard]] std::optional<int> translate(const group& from, int rank, const group& to);

} // namespace missive
