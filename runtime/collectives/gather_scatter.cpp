#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/patterns.hpp"
#include "runtime/collectives/shapes.hpp"

namespace missive::collectives {
namespace {

task trade_with_root(exchange& self, direction way, const rooted_arguments& call) {
  if (way == direction::inward)
    self.send(call.root, call.own.data());
  else
    self.receive(call.root, call.own.data());
  co_await self.settle();
}

task move_directly(exchange& self, direction way, const rooted_arguments& call) {
  return self.rank() == call.root ? serve_ranks(self, way, call.all, call.own_block())
                                  : trade_with_root(self, way, call);
}

/// Where a rank keeps the blocks of its subtree: the root and a leaf in the caller's memory, and
/// the ranks between them packed in scratch memory.
class subtree_blocks {
public:
  subtree_blocks(exchange& self, const rank_tree& tree, const rooted_arguments& call)
      : call_(call), own_(call.own_block()), ranks_(tree.subtree()), is_root_(tree.is_root()),
        packed_(is_root_ || ranks_.count == 1 ? nullptr : self.scratch(own_.bytes * ranks_.count)) {
  }

  [[nodiscard]] buffer operator[](interval<int> ranks) const {
    if (is_root_)
      return call_.all.run(ranks.first, ranks.count);
    if (packed_ == nullptr)
      return own_;
    return make_buffer(packed_ + (own_.bytes * (ranks.first - ranks_.first)),
                       own_.bytes * ranks.count);
  }

private:
  const rooted_arguments& call_;
  buffer own_;
  interval<int> ranks_;
  bool is_root_;
  std::byte* packed_;
};

} // namespace

task gather_directly(exchange& self, const rooted_arguments& call) {
  return move_directly(self, direction::inward, call);
}

task scatter_directly(exchange& self, const rooted_arguments& call) {
  return move_directly(self, direction::outward, call);
}

task gather_by_tree(exchange& self, const rooted_arguments& call) {
  self.require_exact_sizes(true);
  const rank_tree tree(self.rank(), self.size(), call.root);
  const subtree_blocks held(self, tree, call);
  for (int width = 1; width < tree.width(); width *= 2)
    if (const interval child = tree.child(width); child.count != 0)
      self.receive(child.first, held[child]);
  self.copy(held[{self.rank(), 1}], call.own_block());
  co_await self.settle();
  if (!tree.is_root())
    self.send(tree.parent(), held[tree.subtree()]);
  co_await self.settle();
}

task scatter_by_tree(exchange& self, const rooted_arguments& call) {
  self.require_exact_sizes(true);
  const rank_tree tree(self.rank(), self.size(), call.root);
  const subtree_blocks held(self, tree, call);
  if (!tree.is_root())
    self.receive(tree.parent(), held[tree.subtree()]);
  co_await self.settle();
  for (int width = tree.width() / 2; width > 0; width /= 2)
    if (const interval child = tree.child(width); child.count != 0)
      self.send(child.first, held[child]);
  self.copy(call.own_block(), held[{self.rank(), 1}]);
  co_await self.settle();
}

} // namespace missive::collectives
