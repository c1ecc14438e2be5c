#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/patterns.hpp"

#include <algorithm>

namespace missive::collectives {

task allgather_directly(exchange& self, const allgather& call) {
  const auto same_for_all = [own = call.own_block(self.rank())](int /*rank*/) { return own; };
  co_await trade_blocks(self, same_for_all, call.all);
}

// The scratch array holds the blocks packed, from this rank's on around the circle. Each step
// doubles how much of it is filled.
task allgather_by_bruck(exchange& self, const allgather& call) {
  const auto bytes_of = [&](int first_distance, int ranks) {
    std::size_t bytes = 0;
    for (int distance = first_distance; distance < first_distance + ranks; ++distance)
      bytes += call.all(self.above(distance)).bytes;
    return bytes;
  };
  std::byte* const packed = self.scratch(bytes_of(0, self.size()));
  std::size_t filled = bytes_of(0, 1);
  self.copy(make_buffer(packed, filled), call.own_block(self.rank()));

  for (int distance = 1; distance < self.size(); distance *= 2) {
    const int ranks = std::min(distance, self.size() - distance);
    const buffer incoming = make_buffer(packed + filled, bytes_of(distance, ranks));
    self.send(self.below(distance), make_buffer(packed, bytes_of(0, ranks)));
    self.receive(self.above(distance), incoming);
    filled += incoming.bytes;
    co_await self.settle();
  }

  const std::byte* next = packed;
  for (int distance = 0; distance < self.size(); ++distance) {
    const buffer block = call.all(self.above(distance));
    self.copy(block, make_buffer(next, block.bytes));
    next += block.bytes;
  }
}

task allgather_by_ring(exchange& self, const allgather& call) {
  self.copy(call.all(self.rank()), call.own_block(self.rank()));
  return circulate(self, 0, self.size(), call.all);
}

} // namespace missive::collectives
