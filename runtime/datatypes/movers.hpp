#pragma once

#include "runtime/datatypes/plan.hpp"

#include <cstddef>
#include <cstdint>

// The innermost loops of packing and unpacking.

namespace missive {

enum class direction : std::uint8_t { pack, unpack };

/// An address in the user's memory. Plans reach it by sums that may wrap or start from null.
using address = std::uintptr_t;

[[nodiscard]] inline std::byte* pointer_to(address place) noexcept {
  return reinterpret_cast<std::byte*>(place); // NOLINT(performance-no-int-to-ptr)
}

/// `rows` rows of `count` runs of `bytes` bytes. Runs lie at `offsets` or, if null, `stride` apart.
struct run_grid {
  std::size_t bytes;
  std::size_t count;
  distance stride;
  const std::uint32_t* offsets;
  std::size_t rows = 1;
  distance row_stride = 0;
  /// If not 0, strided runs lie this far apart in the stream, with other runs between them.
  std::size_t pitch = 0;
};

template <direction Way>
void move_grid(instruction_set instructions, const run_grid& grid, address memory,
               std::byte* stream) noexcept;

} // namespace missive
