#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/patterns.hpp"
#include "runtime/collectives/reduction_steps.hpp"

namespace missive::collectives {
namespace {

/// Starts the last step on a hypercube, in which hosts give their guests the result.
void inform_guests(exchange& self, const hypercube& cube, const allreduce& call) {
  if (cube.is_guest(self.rank()))
    self.receive(self.rank() + 1, whole_of(call, call.output));
  else if (cube.has_guest(self.rank()))
    self.send(self.rank() - 1, whole_of(call, call.output));
}

} // namespace

// This, halving and the shared slots bracket their operands alike, and so give the same bits.
task allreduce_by_doubling(exchange& self, const allreduce& call) {
  const hypercube cube(self.size());
  const void* partial = call.input;
  if (cube.is_guest(self.rank())) {
    self.send(self.rank() + 1, whole_of(call, partial));
    co_await self.settle();
  } else {
    if (cube.has_guest(self.rank())) {
      self.combine(self.rank() - 1, side::left, call.op, call.output, partial, call.count);
      co_await self.settle();
      partial = call.output;
    }
    for (int bit = 1; bit < cube.corners(); bit *= 2) {
      const int partner = cube.host_of(cube.corner_of(self.rank()) ^ bit);
      self.send(partner, whole_of(call, partial));
      self.combine(partner, side_of(self, partner), call.op, call.output, partial, call.count);
      co_await self.settle();
      partial = call.output;
    }
    self.copy(whole_of(call, call.output), whole_of(call, partial));
  }
  inform_guests(self, cube, call);
  co_await self.settle();
}

// Rabenseifner's algorithm: halve, then retrace the steps, doubling what each rank has.
task allreduce_by_halving(exchange& self, const allreduce& call) {
  const hypercube cube(self.size());
  const partition pieces(call.count, cube.corners());
  co_await halve(self, call.op, call.input, call.output, pieces);

  if (!cube.is_guest(self.rank())) {
    const int corner = cube.corner_of(self.rank());
    for (int bit = cube.corners() / 2, width = 1; bit > 0; bit /= 2, width *= 2) {
      const int partner = cube.host_of(corner ^ bit);
      const int first = cube.mirror(corner) & -width;
      self.send(partner, part_of(call.op, call.output, pieces(first, width)));
      self.receive(partner, part_of(call.op, call.output, pieces(first ^ width, width)));
      co_await self.settle();
    }
  }
  inform_guests(self, cube, call);
  co_await self.settle();
}

task allreduce_by_pairs_and_ring(exchange& self, const allreduce& call) {
  const partition pieces(call.count, self.size());
  void* const own = element_at(call.op, call.output, pieces(self.rank()).first);
  co_await reduce_in_pairs(self, call.op, call.input, own, pieces);
  const auto piece_of = [&](int rank) { return part_of(call.op, call.output, pieces(rank)); };
  co_await circulate(self, 0, self.size(), piece_of);
}

} // namespace missive::collectives
