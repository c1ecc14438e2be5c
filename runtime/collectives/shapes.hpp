#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

// Who talks to whom, and about which part of the data.

namespace missive::collectives {

/// The indices [first, first + count).
template <class Index>
struct interval {
  Index first;
  Index count;
};

/// The rank `distance` places above `rank` on a circle of `size`. `distance` is at most `size`.
[[nodiscard]] inline int around(int rank, int distance, int size) noexcept {
  return distance < size - rank ? rank + distance : distance - (size - rank);
}

/// Where piece `index` begins when `total` things are dealt into nearly equal `pieces`.
[[nodiscard]] inline std::size_t even_boundary(std::size_t total, int pieces, int index) noexcept {
  const auto divisor = static_cast<std::size_t>(pieces);
  const auto before = static_cast<std::size_t>(index);
  return (total / divisor * before) + std::min(before, total % divisor);
}

/// A binomial tree in which every subtree is an interval of ranks, whatever the root. So gathered
/// data needs no rotation, and a reduction keeps its order. An aligned interval of 2^k ranks is led
/// by the root if that is in it, and otherwise by its first rank.
class rank_tree {
public:
  rank_tree(int rank, int size, int root) noexcept : rank_(rank), size_(size), root_(root) {
    while (width_ < size && leader(2 * width_) == rank)
      width_ *= 2;
  }

  [[nodiscard]] bool is_root() const noexcept { return rank_ == root_; }
  [[nodiscard]] int parent() const noexcept { return leader(2 * width_); }
  /// This rank and all below it.
  [[nodiscard]] interval<int> subtree() const noexcept { return clip(rank_ & -width_, width_); }

  /// There may be a child for each power of two below this.
  [[nodiscard]] int width() const noexcept { return width_; }
  /// The subtree of that child, which is its first rank. Empty if there is none.
  [[nodiscard]] interval<int> child(int width) const noexcept {
    return clip((rank_ & -width) ^ width, width);
  }

private:
  [[nodiscard]] int leader(int width) const noexcept {
    const int first = rank_ & -width;
    return (root_ & -width) == first ? root_ : first;
  }

  [[nodiscard]] interval<int> clip(int first, int width) const noexcept {
    return {first, std::clamp(size_ - first, 0, width)};
  }

  int rank_;
  int size_;
  int root_;
  int width_ = 1;
};

/// Seats any number of ranks on the corners of a hypercube, in order. The first few corners hold
/// two neighbours: a guest, and above it the host that acts for both.
class hypercube {
public:
  explicit hypercube(int size) noexcept
      : corners_(static_cast<int>(std::bit_floor(static_cast<unsigned>(size)))),
        shared_(size - corners_) {}

  [[nodiscard]] int corners() const noexcept { return corners_; }
  [[nodiscard]] int corner_of(int rank) const noexcept {
    return rank < 2 * shared_ ? rank / 2 : rank - shared_;
  }
  /// The lowest rank on `corner`; for `corners()`, the number of ranks.
  [[nodiscard]] int first_on(int corner) const noexcept {
    return corner + std::min(corner, shared_);
  }
  [[nodiscard]] int host_of(int corner) const noexcept { return first_on(corner + 1) - 1; }

  [[nodiscard]] bool is_guest(int rank) const noexcept { return rank != host_of(corner_of(rank)); }
  [[nodiscard]] bool has_guest(int rank) const noexcept {
    return rank != first_on(corner_of(rank));
  }

  /// `corner` with its bits reversed: the piece that recursive halving leaves there.
  [[nodiscard]] int mirror(int corner) const noexcept {
    int mirrored = 0;
    for (int bit = 1; bit < corners_; bit *= 2)
      mirrored = (2 * mirrored) + ((corner & bit) != 0 ? 1 : 0);
    return mirrored;
  }

private:
  int corners_;
  int shared_;
};

} // namespace missive::collectives
