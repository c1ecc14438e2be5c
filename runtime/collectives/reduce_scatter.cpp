#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/reduction_steps.hpp"

namespace missive::collectives {
namespace {

std::size_t* make_boundaries(exchange& self, int pieces) {
  return reinterpret_cast<std::size_t*>(self.scratch(sizeof(std::size_t) * (pieces + 1)));
}

partition pieces_of_corners(exchange& self, const hypercube& cube, const partition& of_ranks) {
  std::size_t* const boundaries = make_boundaries(self, cube.corners());
  for (int corner = 0; corner <= cube.corners(); ++corner)
    boundaries[corner] = of_ranks(0, cube.first_on(corner)).count;
  return partition(boundaries);
}

} // namespace

partition pieces_of_ranks(exchange& self, const reduce_scatter& call) {
  if (!call.counts)
    return {call.count * self.size(), self.size()};
  std::size_t* const boundaries = make_boundaries(self, self.size());
  boundaries[0] = 0;
  for (int rank = 0; rank < self.size(); ++rank)
    boundaries[rank + 1] = boundaries[rank] + static_cast<std::size_t>(call.counts[rank]);
  return partition(boundaries);
}

// Halving in the order that keeps the operands' leaves each piece on the mirrored corner, and one
// more step takes it home.
task reduce_scatter_by_halving(exchange& self, const reduce_scatter& call) {
  const hypercube cube(self.size());
  const partition pieces = pieces_of_ranks(self, call);
  void* const work = self.scratch(call.op.type(), pieces(0, self.size()).count);
  co_await halve(self, call.op, call.input, work, pieces_of_corners(self, cube, pieces));

  const int mirrored = cube.mirror(cube.corner_of(self.rank()));
  const buffer result = part_of(call.op, call.output, {0, pieces(self.rank()).count});
  if (!cube.is_guest(self.rank())) {
    for (int owner = cube.first_on(mirrored); owner <= cube.host_of(mirrored); ++owner) {
      const buffer piece = part_of(call.op, work, pieces(owner));
      if (owner == self.rank())
        self.copy(result, piece);
      else
        self.send(owner, piece);
    }
  }
  if (cube.host_of(mirrored) != self.rank())
    self.receive(cube.host_of(mirrored), result);
  co_await self.settle();
}

task reduce_scatter_by_pairs(exchange& self, const reduce_scatter& call) {
  const partition pieces = pieces_of_ranks(self, call);
  const auto [first, count] = pieces(self.rank());
  // In place, the result belongs where other ranks' pieces still are.
  const bool must_wait = call.input == call.output && first != 0;
  void* const result = must_wait ? self.scratch(call.op.type(), count) : call.output;
  co_await reduce_in_pairs(self, call.op, call.input, result, pieces);
  self.copy(part_of(call.op, call.output, {0, count}), part_of(call.op, result, {0, count}));
}

} // namespace missive::collectives
