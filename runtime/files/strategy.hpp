#pragma once

#include "runtime/files/merging.hpp"

#include <span>

namespace missive::files {

/// What each rank tells all others before a portion of a collective access.
struct intent {
  range offsets;
  std::int64_t bytes;
  std::int64_t runs;
  /// Only in a read.
  std::int64_t file_size;
  window_layout layout;
  merging_wish wish;
  bool is_ordered;
  bool is_local;
  /// Another portion follows.
  bool has_more;
};

/// Whether to merge, or to let each rank move its own bytes.
[[nodiscard]] bool is_worth_merging(std::span<const intent> ranks, way direction) noexcept;

} // namespace missive::files
