#pragma once

#include "runtime/collectives/collectives.hpp"
#include "runtime/collectives/exchange.hpp"
#include "runtime/collectives/neighbourhood.hpp"
#include "runtime/collectives/task.hpp"

// Every algorithm works on any number of ranks and in all three forms, and keeps the order of a
// reduction's operands. docs/collectives.md gives their costs.

namespace missive::collectives {

template <class Call>
using algorithm = task (*)(exchange&, const Call&);

task barrier_by_dissemination(exchange& self, const barrier& call);

task broadcast_by_tree(exchange& self, const broadcast& call);
task broadcast_by_scatter_and_ring(exchange& self, const broadcast& call);

task gather_directly(exchange& self, const rooted_arguments& call);
task scatter_directly(exchange& self, const rooted_arguments& call);
/// Only regular blocks.
task gather_by_tree(exchange& self, const rooted_arguments& call);
task scatter_by_tree(exchange& self, const rooted_arguments& call);

task allgather_directly(exchange& self, const allgather& call);
task allgather_by_bruck(exchange& self, const allgather& call);
task allgather_by_ring(exchange& self, const allgather& call);

/// Not in place.
task alltoall_directly(exchange& self, const alltoall& call);
/// Only in place.
task alltoall_by_swaps(exchange& self, const alltoall& call);
/// Only regular blocks.
task alltoall_by_bruck(exchange& self, const alltoall& call);

task reduce_by_tree(exchange& self, const reduce& call);
task reduce_by_halving(exchange& self, const reduce& call);

task allreduce_by_doubling(exchange& self, const allreduce& call);
task allreduce_by_halving(exchange& self, const allreduce& call);
task allreduce_by_pairs_and_ring(exchange& self, const allreduce& call);

/// Which of the two serves so many ranks, whose parts add up to `bytes`.
[[nodiscard]] bool scatters_in_pairs(int ranks, std::size_t bytes) noexcept;
task reduce_scatter_by_halving(exchange& self, const reduce_scatter& call);
task reduce_scatter_by_pairs(exchange& self, const reduce_scatter& call);

task scan_by_doubling(exchange& self, const scan& call);
task scan_by_chain(exchange& self, const scan& call);
task exscan_by_doubling(exchange& self, const exscan& call);
task exscan_by_chain(exchange& self, const exscan& call);

// For ranks that share cores. The reductions give the same bits as halving.

task barrier_by_hub(exchange& self, const barrier& call);
task allreduce_by_hub(exchange& self, const allreduce& call);
task reduce_scatter_by_hub(exchange& self, const reduce_scatter& call);
/// These two take only regular blocks.
task allgather_by_hub(exchange& self, const allgather& call);
task alltoall_by_hub(exchange& self, const alltoall& call);

// Only where `exchange::hosts` has a layout.

task barrier_by_hosts(exchange& self, const barrier& call);
task broadcast_by_hosts(exchange& self, const broadcast& call);
/// These two keep the order of the operands only if the layout `is_in_order`.
task reduce_by_hosts(exchange& self, const reduce& call);
task allreduce_by_hosts(exchange& self, const allreduce& call);
/// Only regular blocks, and a layout that `is_in_order`.
task allgather_by_hosts(exchange& self, const allgather& call);

// These start the best of them for a call, judging only by what is equal on all ranks.

task start_best(exchange& self, const barrier& call);
task start_best(exchange& self, const broadcast& call);
task start_best(exchange& self, const gather& call);
task start_best(exchange& self, const gatherv& call);
task start_best(exchange& self, const scatter& call);
task start_best(exchange& self, const scatterv& call);
task start_best(exchange& self, const allgather& call);
task start_best(exchange& self, const alltoall& call);
task start_best(exchange& self, const reduce& call);
task start_best(exchange& self, const allreduce& call);
task start_best(exchange& self, const reduce_scatter& call);
task start_best(exchange& self, const scan& call);
task start_best(exchange& self, const exscan& call);
task start_best(exchange& self, const neighbour_trade& call);

} // namespace missive::collectives
