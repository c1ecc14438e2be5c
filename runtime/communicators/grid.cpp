#include "runtime/communicators/grid.hpp"

#include "runtime/communicators/factors.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace missive {

grid::grid(std::vector<axis> axes) : axes_(std::move(axes)), strides_(axes_.size()) {
  for (int dimension = dimensions() - 1; dimension >= 0; --dimension)
    strides_[dimension] = std::exchange(size_, size_ * axes_[dimension].extent);
}

std::optional<int> grid::shifted(int rank, int dimension, long distance) const noexcept {
  const auto [extent, is_periodic] = axes_[dimension];
  const int here = coordinate(rank, dimension);
  long there = here + distance;
  if (is_periodic)
    there = ((there % extent) + extent) % extent;
  if (there < 0 || there >= extent)
    return std::nullopt;
  return rank + ((static_cast<int>(there) - here) * strides_[dimension]);
}

grid grid::slice(std::span<const int> kept) const {
  std::vector<axis> axes;
  for (int dimension = 0; dimension < dimensions(); ++dimension)
    if (kept[dimension] != 0)
      axes.push_back(axes_[dimension]);
  return grid(std::move(axes));
}

std::vector<int> grid::box(int first, std::span<const int> extents,
                           std::span<const int> steps) const {
  std::vector<int> ranks{first};
  for (int dimension = dimensions() - 1; dimension >= 0; --dimension) {
    const std::size_t layer = ranks.size();
    for (std::size_t index = layer; index < layer * extents[dimension]; ++index)
      ranks.push_back(ranks[index - layer] + (steps[dimension] * strides_[dimension]));
  }
  return ranks;
}

std::vector<int> grid::ranks_of_slice(std::span<const int> kept, int rank) const {
  std::vector<int> extents(axes_.size(), 1);
  for (int dimension = 0; dimension < dimensions(); ++dimension) {
    if (kept[dimension] != 0) {
      extents[dimension] = axes_[dimension].extent;
      rank -= coordinate(rank, dimension) * strides_[dimension];
    }
  }
  return box(rank, extents, std::vector(axes_.size(), 1));
}

// Each prime lengthens the tile's shortest side that it fits.
std::vector<int> grid::ranks_by_tiles(int tile_size) const {
  const std::vector ones(axes_.size(), 1);
  std::vector<int> sides = ones;
  std::vector<int> tiles(axes_.size());
  std::ranges::transform(axes_, tiles.begin(), &axis::extent);
  for (const int prime : prime_factors(tile_size)) {
    int chosen = -1;
    for (int dimension = 0; dimension < dimensions(); ++dimension)
      if (tiles[dimension] % prime == 0 && (chosen < 0 || sides[dimension] <= sides[chosen]))
        chosen = dimension;
    sides[chosen] *= prime;
    tiles[chosen] /= prime;
  }
  std::vector<int> ranks;
  for (const int corner : box(0, tiles, sides))
    std::ranges::copy(box(corner, sides, ones), std::back_inserter(ranks));
  return ranks;
}

} // namespace missive
