#include "runtime/collectives/neighbourhood.hpp"

#include "base/error.hpp"
#include "runtime/collectives/algorithms.hpp"

#include <algorithm>
#include <utility>

namespace missive::collectives {

neighbourhood::neighbourhood(int self, std::vector<int> sources, std::vector<int> destinations,
                             pairing edges)
    : sources_(std::move(sources)), destinations_(std::move(destinations)),
      has_whole_loops_(std::ranges::count(sources_, self) ==
                       std::ranges::count(destinations_, self)) {
  for (int block = 0; block < out_degree(); ++block) {
    if (const int rank = destinations_[block]; rank == self)
      loops_.push_back({block, 0});
    else if (rank != no_neighbour)
      sends_.push_back({rank, block});
  }
  auto open_loop = loops_.begin();
  for (int index = 0; index < in_degree(); ++index) {
    const int block = edges == pairing::crosswise ? index ^ 1 : index;
    if (const int rank = sources_[block]; rank != self && rank != no_neighbour)
      receives_.push_back({rank, block});
    else if (rank == self && open_loop != loops_.end())
      (open_loop++)->to_block = block;
  }
}

// All messages start at once: ranks list their neighbours in any order, so windows could deadlock.
task start_best(exchange& self, const neighbour_trade& call) {
  const neighbourhood& around = *call.around;
  if (!around.has_whole_loops()) [[unlikely]]
    fail(errc::invalid_argument,
         "rank {} is not its own source as often as it is its own destination", self.rank());
  for (const auto [rank, block] : around.sends())
    self.send(rank, call.block_for(block));
  for (const auto [rank, block] : around.receives())
    self.receive(rank, call.received(block));
  for (const auto [from_block, to_block] : around.loops())
    self.copy(call.received(to_block), call.block_for(from_block));
  co_await self.settle();
}

} // namespace missive::collectives
