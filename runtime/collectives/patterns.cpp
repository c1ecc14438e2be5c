#include "runtime/collectives/patterns.hpp"

#include <algorithm>

namespace missive::collectives {

task serve_ranks(exchange& self, direction way, block_source block, buffer own) {
  for (int distance = 1; distance < self.size(); ++distance) {
    const int peer = self.above(distance);
    if (way == direction::inward)
      self.receive(peer, block(peer));
    else
      self.send(peer, block(peer));
    if (distance % peer_window == 0)
      co_await self.settle();
  }
  if (way == direction::inward)
    self.copy(block(self.rank()), own);
  else
    self.copy(own, block(self.rank()));
  co_await self.settle();
}

task trade_blocks(exchange& self, block_source outgoing, block_source incoming) {
  for (int first = 0; first < self.size(); first += peer_window) {
    const int end = std::min(first + peer_window, self.size());
    for (int distance = std::max(first, 1); distance < end; ++distance)
      self.send(self.above(distance), outgoing(self.above(distance)));
    for (int distance = std::max(first, 1); distance < end; ++distance)
      self.receive(self.below(distance), incoming(self.below(distance)));
    if (first == 0)
      self.copy(incoming(self.rank()), outgoing(self.rank()));
    co_await self.settle();
  }
}

task circulate(exchange& self, int first, int places, block_source block) {
  int newest = self.below(first);
  const int next = (first + ((newest + 1) % places)) % self.size();
  const int previous = (first + ((newest + places - 1) % places)) % self.size();
  for (int step = 1; step < places; ++step) {
    self.send(next, block(newest));
    newest = (newest + places - 1) % places;
    self.receive(previous, block(newest));
    co_await self.settle();
  }
}

} // namespace missive::collectives
