#pragma once

#include "runtime/datatypes/datatype.hpp"

#include <cstdint>
#include <vector>

namespace missive {

/// The one form that every constructor reduces to: blocks, each an array of an older type.
struct composition {
  std::size_t blocks = 1;
  /// Block `i` starts at `displacements[i]` bytes or, if there are none, at `i * stride`.
  std::int64_t stride = 0;
  std::vector<std::int64_t> displacements = {};
  /// One entry a block, or a single one that all blocks share.
  std::vector<std::int64_t> lengths = {1};
  std::vector<datatype_ref> types;

  [[nodiscard]] bool is_strided() const noexcept { return displacements.empty(); }

  [[nodiscard]] std::size_t length(std::size_t block) const noexcept {
    return static_cast<std::size_t>(lengths[lengths.size() == 1 ? 0 : block]);
  }

  [[nodiscard]] const datatype& type(std::size_t block) const noexcept {
    return *types[types.size() == 1 ? 0 : block];
  }
};

/// Works out sizes and bounds, without padding. Throws if they overflow or nest too deeply.
[[nodiscard]] datatype::summary summarize(const composition& parts);

} // namespace missive
