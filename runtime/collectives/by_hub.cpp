#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/patterns.hpp"
#include "runtime/collectives/reduction_steps.hpp"

// Where ranks share cores, a call lasts as long as all their work together, so the fewest messages
// win. In these algorithms each rank sends one to rank 0, the hub, and gets one back.

namespace missive::collectives {
namespace {

constexpr int hub = 0;

task visit_hub(exchange& self, buffer sent, buffer received) {
  self.send(hub, sent);
  // The two may be the same memory.
  co_await self.settle();
  self.receive(hub, received);
  co_await self.settle();
}

/// At the hub: gets `count` elements from each rank, and reduces them as `halve` does.
task reduce_at_hub(exchange& self, const reduction_arguments& call, std::size_t count,
                   std::byte*& result) {
  // Elements of some datatypes interleave, so one long array would not keep the ranks' apart.
  auto** const arrays = reinterpret_cast<std::byte**>(self.scratch(sizeof(void*) * self.size()));
  for (int rank = 0; rank < self.size(); ++rank)
    arrays[rank] = self.scratch(call.op.type(), count);
  const auto block_of = [&](int rank) { return part_of(call.op, arrays[rank], {0, count}); };
  co_await serve_ranks(self, direction::inward, block_of, part_of(call.op, call.input, {0, count}));

  const auto merge = [&](int left, int right) {
    self.apply(call.op, arrays[right], arrays[left], arrays[right], count);
  };
  const hypercube cube(self.size());
  for (int rank = 0; rank < self.size(); ++rank)
    if (cube.is_guest(rank))
      merge(rank, rank + 1);
  for (int width = 1; width < cube.corners(); width *= 2)
    for (int corner = (2 * width) - 1; corner < cube.corners(); corner += 2 * width)
      merge(cube.host_of(corner - width), cube.host_of(corner));
  result = arrays[self.size() - 1];
}

} // namespace

task barrier_by_hub(exchange& self, const barrier& /*call*/) {
  if (self.rank() == hub) {
    for (int rank = 1; rank < self.size(); ++rank)
      self.receive_signal(rank);
    co_await self.settle();
    for (int rank = 1; rank < self.size(); ++rank)
      self.send_signal(rank);
  } else {
    self.send_signal(hub);
    self.receive_signal(hub);
  }
  co_await self.settle();
}

task allgather_by_hub(exchange& self, const allgather& call) {
  const buffer own = call.own_block(self.rank());
  const buffer whole = call.all.run(0, self.size());
  if (self.rank() != hub) {
    co_await visit_hub(self, own, whole);
    co_return;
  }
  const auto same_for_all = [&](int /*rank*/) { return whole; };
  co_await serve_ranks(self, direction::inward, call.all, own);
  co_await serve_ranks(self, direction::outward, same_for_all, whole);
}

task alltoall_by_hub(exchange& self, const alltoall& call) {
  const int size = self.size();
  const buffer sent = call.sent().run(0, size);
  const buffer received = call.incoming.run(0, size);
  if (self.rank() != hub) {
    co_await visit_hub(self, sent, received);
    co_return;
  }
  const std::size_t bytes = call.incoming(0).bytes;
  const std::size_t row_bytes = bytes * size;
  std::byte* const by_source = self.scratch(2 * row_bytes * size);
  std::byte* const by_target = by_source + (row_bytes * size);
  const auto from = [&](int rank) {
    return make_buffer(by_source + (row_bytes * rank), row_bytes);
  };
  const auto to = [&](int rank) { return make_buffer(by_target + (row_bytes * rank), row_bytes); };
  co_await serve_ranks(self, direction::inward, from, sent);
  for (int source = 0; source < size; ++source)
    for (int target = 0; target < size; ++target)
      self.copy(make_buffer(to(target).base + (bytes * source), bytes),
                make_buffer(from(source).base + (bytes * target), bytes));
  co_await serve_ranks(self, direction::outward, to, received);
}

task allreduce_by_hub(exchange& self, const allreduce& call) {
  if (self.rank() != hub) {
    co_await visit_hub(self, whole_of(call, call.input), whole_of(call, call.output));
    co_return;
  }
  std::byte* result = nullptr;
  co_await reduce_at_hub(self, call, call.count, result);
  const auto same_for_all = [&](int /*rank*/) { return whole_of(call, result); };
  co_await serve_ranks(self, direction::outward, same_for_all, whole_of(call, call.output));
}

task reduce_scatter_by_hub(exchange& self, const reduce_scatter& call) {
  const partition pieces = pieces_of_ranks(self, call);
  const elements all = pieces(0, self.size());
  const buffer own = part_of(call.op, call.output, {0, pieces(self.rank()).count});
  if (self.rank() != hub) {
    co_await visit_hub(self, part_of(call.op, call.input, all), own);
    co_return;
  }
  std::byte* result = nullptr;
  co_await reduce_at_hub(self, call, all.count, result);
  const auto piece_of = [&](int rank) { return part_of(call.op, result, pieces(rank)); };
  co_await serve_ranks(self, direction::outward, piece_of, own);
}

} // namespace missive::collectives
