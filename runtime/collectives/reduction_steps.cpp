#include "runtime/collectives/reduction_steps.hpp"

namespace missive::collectives {

// Neighbours meet first, so a partial result always covers an interval of ranks.
task halve(exchange& self, const reduction& op, const void* input, void* work, partition pieces) {
  const hypercube cube(self.size());
  const elements all = pieces(0, cube.corners());
  if (cube.is_guest(self.rank())) {
    self.send(self.rank() + 1, part_of(op, input, all));
    co_await self.settle();
    co_return;
  }
  if (self.size() == 1)
    self.copy(part_of(op, work, all), part_of(op, input, all));

  const void* partial = input;
  if (cube.has_guest(self.rank())) {
    self.combine(self.rank() - 1, side::left, op, work, input, all.count);
    co_await self.settle();
    partial = work;
  }

  const int corner = cube.corner_of(self.rank());
  int first = 0;
  for (int bit = 1, width = cube.corners() / 2; width > 0; bit *= 2, width /= 2) {
    const int partner = cube.host_of(corner ^ bit);
    if ((corner & bit) != 0)
      first += width;
    const elements kept = pieces(first, width);
    self.send(partner, part_of(op, partial, pieces(first ^ width, width)));
    self.combine(partner, side_of(self, partner), op, element_at(op, work, kept.first),
                 element_at(op, partial, kept.first), kept.count);
    co_await self.settle();
    partial = work;
  }
}

// Pieces arrive from ever lower ranks, and then from the highest downwards. Where order matters,
// that second series is reduced apart and joins from the right.
task reduce_in_pairs(exchange& self, const reduction& op, const void* input, void* result,
                     partition pieces) {
  const auto [first, count] = pieces(self.rank());
  const void* partial = element_at(op, input, first);
  std::byte* higher = nullptr;

  for (int distance = 1; distance < self.size(); ++distance) {
    const int source = self.below(distance);
    self.send(self.above(distance), part_of(op, input, pieces(self.above(distance))));
    if (source < self.rank() || op.is_commutative()) {
      self.combine(source, side::left, op, result, partial, count);
      partial = result;
    } else if (higher == nullptr) {
      higher = self.scratch(op.type(), count);
      self.receive(source, part_of(op, higher, {0, count}));
    } else {
      self.combine(source, side::left, op, higher, higher, count);
    }
    co_await self.settle();
  }

  if (higher != nullptr && count != 0) {
    self.apply(op, higher, partial, higher, count);
    partial = higher;
  }
  self.copy(part_of(op, result, {0, count}), part_of(op, partial, {0, count}));
}

} // namespace missive::collectives
