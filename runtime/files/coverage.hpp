#pragma once

#include "runtime/files/view.hpp"

#include <cstdint>
#include <span>
#include <vector>

namespace missive::files {

/// A `stripe` within a window of a file, as it travels to the window's aggregator.
struct piece {
  std::uint32_t offset;
  std::uint32_t length;
  std::uint32_t count;
  std::uint32_t stride;
};

/// Which bytes of a window the ranks have filled. Their pieces may overlap.
class coverage {
public:
  /// Every offset, length and stride will be a multiple of 2 to the power of `grain_bits`.
  void reset(std::int64_t window_bytes, unsigned grain_bits);
  void add(std::span<const piece> pieces) noexcept;

  /// The first unbroken run from `offset` on, or an empty one.
  [[nodiscard]] range next_run(std::int64_t offset) const noexcept;
  [[nodiscard]] std::int64_t count_runs() const noexcept;
  /// From the first filled byte to the last.
  [[nodiscard]] range bounds() const noexcept;

private:
  void fill(std::size_t first, std::size_t end) noexcept;
  void fill_closely(const piece& grains) noexcept;
  [[nodiscard]] std::size_t find(std::size_t from, bool filled) const noexcept;

  /// A bit for each grain.
  std::vector<std::uint64_t> words_;
  unsigned grain_bits_ = 0;
};

} // namespace missive::files
