#include "runtime/collectives/across.hpp"

#include "runtime/collectives/patterns.hpp"
#include "runtime/collectives/reduction_steps.hpp"
#include "runtime/collectives/thresholds.hpp"
#include "runtime/collectives/vote.hpp"

#include <algorithm>

// Where a group acts as one, its rank 0 speaks for it.

namespace missive::collectives {
namespace {

void move(exchange& self, direction way, int peer, const buffer& data) {
  if (way == direction::inward)
    self.receive(peer, data);
  else
    self.send(peer, data);
}

direction opposite(direction way) {
  return way == direction::inward ? direction::outward : direction::inward;
}

/// Receives or sends the block of each remote rank.
task serve_remote_ranks(exchange& self, direction way, block_source block) {
  for (int rank = 0; rank < self.remote_size(); ++rank) {
    move(self, way, self.remote(rank), block(rank));
    if ((rank + 1) % peer_window == 0)
      co_await self.settle();
  }
  co_await self.settle();
}

/// Both groups sit on a circle as large as the larger, so that their windows agree.
task trade_with_remote_ranks(exchange& self, block_source outgoing, block_source incoming) {
  const int circle = std::max(self.size(), self.remote_size());
  for (int distance = 0; distance < circle; ++distance) {
    if (const int to = around(self.rank(), distance, circle); to < self.remote_size())
      self.send(self.remote(to), outgoing(to));
    if (const int from = around(self.rank(), circle - distance, circle); from < self.remote_size())
      self.receive(self.remote(from), incoming(from));
    if ((distance + 1) % peer_window == 0)
      co_await self.settle();
  }
  co_await self.settle();
}

/// `way` is as the root sees it.
task move_directly(exchange& self, direction way, const rooted_arguments& call) {
  if (call.root == root_here) {
    co_await serve_remote_ranks(self, way, call.all);
  } else if (call.root != root_beside) {
    move(self, opposite(way), self.remote(call.root), call.own.data());
    co_await self.settle();
  }
}

/// The blocks cross in one message, and a tree collects or spreads them.
task move_in_one_message(exchange& self, direction way, const rooted_arguments& call) {
  self.require_exact_sizes(true);
  if (call.root == root_here) {
    move(self, way, self.remote(0), call.all.run(0, self.remote_size()));
    co_await self.settle();
    co_return;
  }
  rooted_arguments within{call.own, {}, 0};
  if (way == direction::inward && self.rank() != 0) {
    co_await gather_by_tree(self, within);
    co_return;
  }
  if (self.rank() == 0) {
    const std::size_t bytes = call.own.data().bytes;
    within.all = blocks::regular(self.spare(bytes * self.size()), bytes, byte_type());
    if (way == direction::inward)
      co_await gather_by_tree(self, within);
    move(self, opposite(way), self.remote(call.root), within.all.run(0, self.size()));
    co_await self.settle();
  }
  if (way == direction::outward)
    co_await scatter_by_tree(self, within);
}

task move_regular_blocks(exchange& self, direction way, const rooted_arguments& call) {
  if (call.root == root_beside)
    return {};
  const bool is_root = call.root == root_here;
  const int ranks = is_root ? self.remote_size() : self.size();
  const buffer block = is_root ? call.all(0) : call.own.data();
  return ranks > few_ranks && block.bytes <= small_block ? move_in_one_message(self, way, call)
                                                         : move_directly(self, way, call);
}

/// Only the receivers know the sizes of the blocks, so each goes to the other group's rank 0.
task allgather_through_leaders(exchange& self, const allgather& call) {
  std::size_t bytes = 0;
  for (int rank = 0; rank < self.remote_size(); ++rank)
    bytes += call.all(rank).bytes;
  std::byte* const packed = self.spare(bytes);
  std::byte* next = packed;
  const auto next_place = [&](int rank) {
    const std::size_t length = call.all(rank).bytes;
    return make_buffer(std::exchange(next, next + length), length);
  };

  self.send(self.remote(0), call.own.data());
  if (self.rank() == 0)
    co_await serve_remote_ranks(self, direction::inward, next_place);
  const broadcast within{{packed, bytes, &byte_type()}, 0};
  co_await start_best(self, within);
  co_await self.settle();
  next = packed;
  for (int rank = 0; rank < self.remote_size(); ++rank)
    self.copy(call.all(rank), next_place(rank));
}

/// Reduces `count` elements of the group's inputs, and sends the result to the remote `rank`.
/// Rank 0 meanwhile receives `reply` from it.
task reduce_and_send(exchange& self, const reduction_arguments& call, std::size_t count, int rank,
                     buffer reply) {
  const void* result = call.input;
  if (self.size() > 1) {
    void* const work = self.rank() == 0 ? self.scratch(call.op.type(), count) : nullptr;
    const reduce within{{call.input, work, count, call.op}, 0};
    co_await start_best(self, within);
    result = work;
  }
  if (self.rank() == 0) {
    self.send(self.remote(rank), make_buffer(result, count, call.op.type()));
    self.receive(self.remote(rank), reply);
    co_await self.settle();
  }
}

} // namespace

// After its own barrier, any rank can tell the other group that all of this one have come.
task start_across(exchange& self, const barrier& call) {
  co_await start_best(self, call);
  for (int rank = self.rank(); rank < self.remote_size(); rank += self.size())
    self.send_signal(self.remote(rank));
  self.receive_signal(self.remote(self.rank() % self.remote_size()));
  co_await self.settle();
}

task start_across(exchange& self, const broadcast& call) {
  if (call.root == root_here)
    self.send(self.remote(0), call.data.data());
  else if (call.root != root_beside && self.rank() == 0)
    self.receive(self.remote(call.root), call.data.data());
  co_await self.settle();
  if (call.root >= 0) {
    const broadcast within{call.data, 0};
    co_await start_best(self, within);
  }
}

task start_across(exchange& self, const gather& call) {
  return move_regular_blocks(self, direction::inward, call);
}

task start_across(exchange& self, const scatter& call) {
  return move_regular_blocks(self, direction::outward, call);
}

task start_across(exchange& self, const gatherv& call) {
  return move_directly(self, direction::inward, call);
}

task start_across(exchange& self, const scatterv& call) {
  return move_directly(self, direction::outward, call);
}

task start_across(exchange& self, const allgather& call) {
  const auto same_for_all = [own = call.own.data()](int /*rank*/) { return own; };
  if (std::max(self.size(), self.remote_size()) <= few_ranks)
    co_await trade_with_remote_ranks(self, same_for_all, call.all);
  else
    co_await allgather_through_leaders(self, call);
}

task start_across(exchange& self, const alltoall& call) {
  return trade_with_remote_ranks(self, call.outgoing, call.incoming);
}

task start_across(exchange& self, const reduce& call) {
  if (call.root == root_here) {
    self.receive(self.remote(0), whole_of(call, call.output));
    co_await self.settle();
  } else if (call.root != root_beside) {
    co_await reduce_and_send(self, call, call.count, call.root, {});
  }
}

task start_across(exchange& self, const allreduce& call) {
  co_await reduce_and_send(self, call, call.count, 0, whole_of(call, call.output));
  const broadcast within{{call.output, call.count, &call.op.type()}, 0};
  co_await start_best(self, within);
}

task start_across(exchange& self, const reduce_scatter& call) {
  const partition pieces = pieces_of_ranks(self, call);
  const std::size_t total = pieces(0, self.size()).count;
  const buffer result = part_of(call.op, call.output, {0, pieces(self.rank()).count});
  if (self.rank() != 0) {
    co_await reduce_and_send(self, call, total, 0, {});
    self.receive(0, result);
    co_await self.settle();
    co_return;
  }
  void* const whole = self.scratch(call.op.type(), total);
  co_await reduce_and_send(self, call, total, 0, part_of(call.op, whole, {0, total}));
  const auto piece_of = [&](int rank) { return part_of(call.op, whole, pieces(rank)); };
  co_await serve_ranks(self, direction::outward, piece_of, result);
}

} // namespace missive::collectives
