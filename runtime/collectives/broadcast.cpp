#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/patterns.hpp"
#include "runtime/collectives/shapes.hpp"

namespace missive::collectives {

task broadcast_by_tree(exchange& self, const broadcast& call) {
  const rank_tree tree(self.rank(), self.size(), call.root);
  const buffer data = call.data.data();
  if (!tree.is_root()) {
    self.receive(tree.parent(), data);
    co_await self.settle();
  }
  for (int width = tree.width() / 2; width > 0; width /= 2)
    if (const interval child = tree.child(width); child.count != 0)
      self.send(child.first, data);
  co_await self.settle();
}

// The pieces are cut from the packed stream, since ranks may use different datatypes. The root
// stays out of the ring: its buffer may be read-only.
task broadcast_by_scatter_and_ring(exchange& self, const broadcast& call) {
  const int places = self.size() - 1;
  if (places == 0)
    co_return;
  const buffer data = call.data.data();
  const buffer packed =
      data.layout == nullptr ? data : make_buffer(self.spare(data.bytes), data.bytes);
  const auto piece = [&](int place) {
    const std::size_t first = even_boundary(packed.bytes, places, place);
    return make_buffer(packed.base + first, even_boundary(packed.bytes, places, place + 1) - first);
  };
  const auto piece_of_rank = [&](int rank) {
    return rank == call.root ? buffer{} : piece((rank + places - call.root) % self.size());
  };

  if (self.rank() == call.root) {
    self.copy(packed, data);
    co_await serve_ranks(self, direction::outward, piece_of_rank, {});
  } else {
    self.receive(call.root, piece_of_rank(self.rank()));
    co_await self.settle();
    co_await circulate(self, call.root + 1, places, piece);
    self.copy(data, packed);
  }
}

} // namespace missive::collectives
