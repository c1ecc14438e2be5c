#pragma once

#include <optional>
#include <span>
#include <vector>

namespace missive {

/// Ranks on the points of a box, the last coordinate changing fastest. With no axis it has one.
class grid {
public:
  struct axis {
    /// At least 1.
    int extent;
    bool is_periodic;
  };

  /// The number of points must fit an `int`.
  explicit grid(std::vector<axis> axes);

  [[nodiscard]] std::span<const axis> axes() const noexcept { return axes_; }
  [[nodiscard]] int dimensions() const noexcept { return static_cast<int>(axes_.size()); }
  [[nodiscard]] int size() const noexcept { return size_; }

  [[nodiscard]] int coordinate(int rank, int dimension) const noexcept {
    return rank / strides_[dimension] % axes_[dimension].extent;
  }

  /// The rank `distance` steps along an axis from `rank`. None beyond an end.
  [[nodiscard]] std::optional<int> shifted(int rank, int dimension, long distance) const noexcept;

  /// The axes for which `kept` isn't zero.
  [[nodiscard]] grid slice(std::span<const int> kept) const;
  /// The ranks of the slice that `rank` is in, in the slice's order.
  [[nodiscard]] std::vector<int> ranks_of_slice(std::span<const int> kept, int rank) const;

  /// All ranks, so ordered that each run of `tile_size` forms a box with few edges to the outside.
  /// `tile_size` divides `size`.
  [[nodiscard]] std::vector<int> ranks_by_tiles(int tile_size) const;

private:
  /// The ranks of the box that has `extents` points, `steps` apart, and its corner at `first`.
  [[nodiscard]] std::vector<int> box(int first, std::span<const int> extents,
                                     std::span<const int> steps) const;

  std::vector<axis> axes_;
  std::vector<int> strides_;
  int size_ = 1;
};

} // namespace missive
