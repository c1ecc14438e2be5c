#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/vote.hpp"

// Algorithms in which only one rank of each host uses the network. Each stage is an ordinary
// algorithm on a subteam. All stages share a tag, since two ranks meet them in the same order.

namespace missive::collectives {
namespace {

/// Takes `call` by value, since the algorithm refers to it.
template <class Call>
task run_among(exchange& self, subteam members, Call call) {
  const exchange::narrowing narrowed(self, members);
  co_await start_best(self, call);
}

} // namespace

task barrier_by_hosts(exchange& self, const barrier& call) {
  const host_layout& hosts = *self.hosts();
  const subteam neighbours = hosts.neighbours();
  co_await run_among(self, neighbours, call);
  if (neighbours.own_index == 0)
    co_await run_among(self, hosts.leaders(0), call);
  std::byte* const signal = self.scratch(1);
  *signal = {};
  const broadcast release{{signal, 1, &byte_type()}, 0};
  co_await run_among(self, neighbours, release);
}

task broadcast_by_hosts(exchange& self, const broadcast& call) {
  const host_layout& hosts = *self.hosts();
  const broadcast within{call.data, hosts.leader_index(call.root)};
  if (hosts.neighbours().own_index == within.root) {
    const subteam leaders = hosts.leaders(call.root);
    const broadcast between{call.data, leaders.stand_in_index};
    co_await run_among(self, leaders, between);
  }
  co_await run_among(self, hosts.neighbours(), within);
}

task reduce_by_hosts(exchange& self, const reduce& call) {
  const host_layout& hosts = *self.hosts();
  reduce within = call;
  within.root = hosts.leader_index(call.root);
  const bool leads = hosts.neighbours().own_index == within.root;
  if (leads && self.rank() != call.root)
    within.output = self.scratch(call.op.type(), call.count);
  co_await run_among(self, hosts.neighbours(), within);
  if (leads) {
    const subteam leaders = hosts.leaders(call.root);
    const reduce between{{within.output, call.output, call.count, call.op}, leaders.stand_in_index};
    co_await run_among(self, leaders, between);
  }
}

task allreduce_by_hosts(exchange& self, const allreduce& call) {
  const host_layout& hosts = *self.hosts();
  const subteam neighbours = hosts.neighbours();
  const reduce within{call, 0};
  co_await run_among(self, neighbours, within);
  if (neighbours.own_index == 0) {
    const allreduce between{{call.output, call.output, call.count, call.op}};
    co_await run_among(self, hosts.leaders(0), between);
  }
  const broadcast result{{call.output, call.count, &call.op.type()}, 0};
  co_await run_among(self, neighbours, result);
}

task allgather_by_hosts(exchange& self, const allgather& call) {
  const host_layout& hosts = *self.hosts();
  const subteam neighbours = hosts.neighbours();
  const blocks& all = call.all;
  const auto count = static_cast<std::int64_t>(all.count);
  const auto block_of = [&](int rank) {
    return displace(all.address, rank * count * all.type->extent());
  };
  const bool leads = neighbours.own_index == 0;
  gather within{{call.own, {}, 0}};
  if (leads)
    within.all = blocks::regular(block_of(self.rank()), all.count, *all.type);
  else if (!call.own)
    within.own = {block_of(self.rank()), all.count, all.type};
  co_await run_among(self, neighbours, within);

  if (leads) {
    const subteam leaders = hosts.leaders(0);
    const std::size_t size = leaders.ranks.size();
    auto* const starts = reinterpret_cast<std::int64_t*>(self.scratch(2 * size * sizeof count));
    std::int64_t* const counts = starts + size;
    for (std::size_t index = 0; index < size; ++index) {
      const int end = index + 1 < size ? leaders.ranks[index + 1] : self.size();
      starts[index] = leaders.ranks[index] * count;
      counts[index] = (end * count) - starts[index];
    }
    const allgather between{{}, blocks::varying(all.address, counts, starts, *all.type)};
    co_await run_among(self, leaders, between);
  }
  const broadcast result{{all.address, all.count * self.size(), all.type}, 0};
  co_await run_among(self, neighbours, result);
}

} // namespace missive::collectives
