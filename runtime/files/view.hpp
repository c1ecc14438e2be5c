#pragma once

#include "base/function_ref.hpp"
#include "runtime/datatypes/datatype.hpp"

#include <cstddef>
#include <cstdint>

namespace missive::files {

/// `count` runs of `length` bytes of a file, `stride` apart from `offset` on.
struct stripe {
  std::int64_t offset = 0;
  std::int64_t length = 0;
  std::int64_t count = 0;
  std::int64_t stride = 0;
};

/// The bytes [first, end) of a file, or of a view's stream.
struct range {
  [[nodiscard]] std::int64_t size() const noexcept { return end - first; }
  [[nodiscard]] bool is_empty() const noexcept { return end <= first; }

  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// The bytes of a file that a rank sees, as one stream: a datatype repeats from a displacement on.
/// An *offset* counts the file's bytes, and a *position* the stream's. Immutable.
class view {
public:
  view(std::int64_t displacement, datatype_ref tile);

  [[nodiscard]] std::int64_t displacement() const noexcept { return displacement_; }
  [[nodiscard]] bool is_empty() const noexcept { return tile_->size() == 0; }
  /// Whether each byte of a tile lies beyond the one before.
  [[nodiscard]] bool has_ordered_tile() const noexcept { return has_ordered_tile_; }
  /// The same for some of the stream.
  [[nodiscard]] bool is_ordered(range positions) const noexcept;
  /// Whether the offsets of all positions up to `last` fit in 64 bits.
  [[nodiscard]] bool reaches(std::int64_t last) const noexcept;

  [[nodiscard]] std::int64_t offset_of(std::int64_t position) const noexcept;
  /// Roughly how many runs there are.
  [[nodiscard]] std::int64_t runs_in(range positions) const noexcept;
  /// In the stream's order.
  void for_each_stripe(range positions, function_ref<void(const stripe&)> visit) const;

  // These need positions that are ordered.

  [[nodiscard]] range offsets_of(range positions) const noexcept;
  /// The first of `positions` that lies at `offset` or beyond, or else their end.
  [[nodiscard]] std::int64_t position_at(std::int64_t offset, range positions) const noexcept;
  /// The same for the whole stream.
  [[nodiscard]] std::int64_t position_at(std::int64_t offset) const noexcept;
  /// Copies out of an image of the file that starts at the first of `positions`.
  void gather(range positions, const std::byte* image, std::byte* stream) const noexcept;
  /// The reverse, which writes no byte in between.
  void scatter(range positions, std::byte* image, const std::byte* stream) const noexcept;

private:
  [[nodiscard]] std::byte* base_of(const std::byte* image, std::int64_t position) const noexcept;

  std::int64_t displacement_;
  datatype_ref tile_;
  const plan& plan_;
  bool has_ordered_tile_ = true;
  bool has_ordered_tiles_ = true;
};

} // namespace missive::files
