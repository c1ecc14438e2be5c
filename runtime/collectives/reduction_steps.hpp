#pragma once

#include "runtime/collectives/exchange.hpp"
#include "runtime/collectives/shapes.hpp"
#include "runtime/collectives/task.hpp"

// The steps that the reductions are built from.

namespace missive::collectives {

using elements = interval<std::size_t>;

/// The element `index` of an array of the reduction's datatype.
[[nodiscard]] inline std::byte* element_at(const reduction& op, const void* base,
                                           std::size_t index) noexcept {
  return displace(base, static_cast<std::int64_t>(index) * op.type().extent());
}

[[nodiscard]] inline buffer part_of(const reduction& op, const void* base, elements part) {
  return make_buffer(element_at(op, base, part.first), part.count, op.type());
}

[[nodiscard]] inline buffer whole_of(const reduction_arguments& call, const void* base) {
  return make_buffer(base, call.count, call.op.type());
}

/// Cuts the elements of a reduction into one piece for each rank, or for each corner.
class partition {
public:
  /// Nearly equal pieces.
  partition(std::size_t total, int pieces) noexcept : total_(total), pieces_(pieces) {}
  /// Piece `i` lies between `boundaries[i]` and `boundaries[i + 1]`.
  explicit partition(const std::size_t* boundaries) noexcept : boundaries_(boundaries) {}

  /// The elements of `count` pieces from `first` on.
  [[nodiscard]] elements operator()(int first, int count = 1) const noexcept {
    const std::size_t begin = boundary(first);
    return {begin, boundary(first + count) - begin};
  }

private:
  [[nodiscard]] std::size_t boundary(int index) const noexcept {
    return boundaries_ != nullptr ? boundaries_[index] : even_boundary(total_, pieces_, index);
  }

  const std::size_t* boundaries_ = nullptr;
  std::size_t total_ = 0;
  int pieces_ = 1;
};

/// The part of the result that each rank gets.
[[nodiscard]] partition pieces_of_ranks(exchange& self, const reduce_scatter& call);

/// Which side a message from `source` is on.
[[nodiscard]] inline side side_of(const exchange& self, int source) noexcept {
  return source < self.rank() ? side::left : side::right;
}

/// Recursive halving over the hypercube, with one of `pieces` for each corner. The host of a corner
/// ends with the reduced piece `mirror(corner)`, in its place in `work`. Guests don't use `work`.
task halve(exchange& self, const reduction& op, const void* input, void* work, partition pieces);

/// Each rank gets its own of `pieces` straight from every other, and reduces them into `result`.
/// That may be its piece of `input`, but no other part of it.
task reduce_in_pairs(exchange& self, const reduction& op, const void* input, void* result,
                     partition pieces);

} // namespace missive::collectives
