#pragma once

#include "runtime/files/storage.hpp"

// One rank's own access to a file, through its view.

namespace missive::files {

/// Bytes of a view's stream, and the one run of host memory that they come from or go to.
struct portion {
  [[nodiscard]] std::byte* at(std::int64_t position) const noexcept {
    return data + (position - positions.first);
  }

  range positions;
  std::byte* data = nullptr;
};

/// Returns how many bytes it moved: fewer than all only if a read met the end of the file.
std::int64_t move_directly(storage& disk, const view& seen, way direction, const portion& part,
                           bool atomic);

/// Whether to write `runs` runs that lie within `offsets` through a mapping, or one by one.
[[nodiscard]] bool is_worth_mapping(const storage& disk, range offsets, std::int64_t runs) noexcept;

} // namespace missive::files
