#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/patterns.hpp"
#include "runtime/collectives/reduction_steps.hpp"

namespace missive::collectives {

task reduce_by_tree(exchange& self, const reduce& call) {
  const rank_tree tree(self.rank(), self.size(), call.root);
  void* work = call.output;
  if (!tree.is_root() && tree.subtree().count > 1)
    work = self.scratch(call.op.type(), call.count);

  const void* partial = call.input;
  for (int width = 1; width < tree.width(); width *= 2) {
    if (const interval child = tree.child(width); child.count != 0) {
      self.combine(child.first, side_of(self, child.first), call.op, work, partial, call.count);
      co_await self.settle();
      partial = work;
    }
  }

  if (tree.is_root())
    self.copy(whole_of(call, call.output), whole_of(call, partial));
  else
    self.send(tree.parent(), whole_of(call, partial));
  co_await self.settle();
}

task reduce_by_halving(exchange& self, const reduce& call) {
  const hypercube cube(self.size());
  const partition pieces(call.count, cube.corners());
  const bool is_root = self.rank() == call.root;
  void* const work = is_root ? call.output : self.scratch(call.op.type(), call.count);
  co_await halve(self, call.op, call.input, work, pieces);

  const auto piece_of = [&](int rank) {
    return cube.is_guest(rank) ? buffer{}
                               : part_of(call.op, work, pieces(cube.mirror(cube.corner_of(rank))));
  };
  if (is_root) {
    co_await serve_ranks(self, direction::inward, piece_of, piece_of(call.root));
  } else {
    self.send(call.root, piece_of(self.rank()));
    co_await self.settle();
  }
}

} // namespace missive::collectives
