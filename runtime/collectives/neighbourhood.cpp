#include "runtime/collectives/neighbourhood.hpp"

#include "base/error.hpp"
#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/thresholds.hpp"

#include <algorithm>
#include <utility>

namespace missive::collectives {
namespace {

using message = neighbourhood::message;
using messages = std::span<const message>;

void group_by_rank(std::vector<message>& list) {
  std::ranges::stable_sort(list, {}, &message::rank);
  for (std::size_t end = list.size(); end > 1; --end)
    if (list[end - 2].rank == list[end - 1].rank)
      list[end - 2].parallel += list[end - 1].parallel;
}

messages take_parallel(messages& rest) {
  const auto count = static_cast<std::size_t>(rest.front().parallel);
  return std::exchange(rest, rest.subspan(count)).first(count);
}

/// Small regular blocks for one rank travel as one message of this size. Zero for others.
std::size_t bundle_size(const blocks& all, messages edges) {
  if (edges.size() == 1 || !all.is_regular())
    return 0;
  const std::size_t bytes = all(0).bytes;
  return bytes <= small_block ? bytes * edges.size() : 0;
}

void send_edges(exchange& self, const neighbour_trade& call, messages edges) {
  if (call.common) {
    self.send(edges[0].rank, call.common.data());
  } else if (const std::size_t bytes = bundle_size(call.sent, edges)) {
    std::byte* const bundle = self.spare(bytes);
    std::byte* next = bundle;
    for (const message& edge : edges) {
      const buffer block = call.sent(edge.block);
      self.copy(make_buffer(std::exchange(next, next + block.bytes), block.bytes), block);
    }
    self.send(edges[0].rank, make_buffer(bundle, bytes));
  } else {
    for (const message& edge : edges)
      self.send(edge.rank, call.sent(edge.block));
  }
}

} // namespace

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
  group_by_rank(sends_);
  group_by_rank(receives_);
}

// All messages start at once: ranks list their neighbours in any order, so windows could deadlock.
task start_best(exchange& self, const neighbour_trade& call) {
  const neighbourhood& around = *call.around;
  if (!around.has_whole_loops()) [[unlikely]]
    fail(errc::invalid_argument,
         "rank {} is not its own source as often as it is its own destination", self.rank());
  for (messages rest = around.sends(); !rest.empty();)
    send_edges(self, call, take_parallel(rest));

  std::byte* bundles = nullptr;
  std::byte* next = nullptr;
  for (messages rest = around.receives(); !rest.empty();) {
    const messages edges = take_parallel(rest);
    if (call.common) {
      self.receive(edges[0].rank, call.received(edges[0].block));
    } else if (const std::size_t bytes = bundle_size(call.received, edges)) {
      if (bundles == nullptr)
        next = bundles = self.spare(call.received.run(0, around.in_degree()).bytes);
      self.require_exact_sizes(true);
      self.receive(edges[0].rank, make_buffer(std::exchange(next, next + bytes), bytes));
      self.require_exact_sizes(false);
    } else {
      for (const message& edge : edges)
        self.receive(edge.rank, call.received(edge.block));
    }
  }
  for (const auto [from_block, to_block] : around.loops())
    self.copy(call.received(to_block), call.block_for(from_block));
  co_await self.settle();

  for (messages rest = around.receives(); !rest.empty();) {
    const messages edges = take_parallel(rest);
    if (call.common) {
      for (const message& edge : edges.subspan(1))
        self.copy(call.received(edge.block), call.received(edges[0].block));
    } else if (bundles != nullptr && bundle_size(call.received, edges) != 0) {
      for (const message& edge : edges) {
        const buffer block = call.received(edge.block);
        self.copy(block, make_buffer(std::exchange(bundles, bundles + block.bytes), block.bytes));
      }
    }
  }
}

} // namespace missive::collectives
