#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/patterns.hpp"

#include <algorithm>

namespace missive::collectives {

task alltoall_directly(exchange& self, const alltoall& call) {
  return trade_blocks(self, call.outgoing, call.incoming);
}

// In each step, the two ranks whose numbers add up to it swap their blocks. So one spare block is
// all the memory that it takes.
task alltoall_by_swaps(exchange& self, const alltoall& call) {
  std::size_t largest = 0;
  for (int rank = 0; rank < self.size(); ++rank)
    largest = std::max(largest, call.incoming(rank).bytes);
  std::byte* const spare = self.spare(largest);

  for (int step = 0; step < self.size(); ++step) {
    const int partner = (step + self.size() - self.rank()) % self.size();
    if (partner == self.rank())
      continue;
    const buffer block = call.incoming(partner);
    self.copy(make_buffer(spare, block.bytes), block);
    self.send(partner, make_buffer(spare, block.bytes));
    self.receive(partner, block);
    co_await self.settle();
  }
}

// A block is filed under the distance that it has to travel, and makes one hop for each bit of it.
task alltoall_by_bruck(exchange& self, const alltoall& call) {
  const int size = self.size();
  const std::size_t bytes = call.incoming(0).bytes;
  const std::size_t half = bytes * (size / 2);
  std::byte* const filed = self.scratch((bytes * size) + (2 * half));
  std::byte* const leaving = filed + (bytes * size);
  std::byte* const arriving = leaving + half;
  const auto at = [&](int distance, int blocks) {
    return make_buffer(filed + (bytes * distance), bytes * blocks);
  };
  /// Visits the runs of blocks that make `hop`, with their offsets in its message.
  const auto for_each_run = [&](int hop, auto visit) {
    std::size_t offset = 0;
    for (int distance = hop; distance < size; distance += 2 * hop) {
      const buffer run = at(distance, std::min(hop, size - distance));
      visit(run, offset);
      offset += run.bytes;
    }
    return offset;
  };

  for (int distance = 0; distance < size; ++distance)
    self.copy(at(distance, 1), call.sent()(self.above(distance)));

  for (int hop = 1; hop < size; hop *= 2) {
    const std::size_t length = for_each_run(hop, [&](const buffer& run, std::size_t offset) {
      self.copy(make_buffer(leaving + offset, run.bytes), run);
    });
    self.send(self.above(hop), make_buffer(leaving, length));
    self.receive(self.below(hop), make_buffer(arriving, length));
    co_await self.settle();
    for_each_run(hop, [&](const buffer& run, std::size_t offset) {
      self.copy(run, make_buffer(arriving + offset, run.bytes));
    });
  }

  for (int distance = 0; distance < size; ++distance)
    self.copy(call.incoming(self.below(distance)), at(distance, 1));
}

} // namespace missive::collectives
