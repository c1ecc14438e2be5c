#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/thresholds.hpp"

#include <bit>

// Which algorithm serves which call. Datatypes may differ between ranks, so sizes are in packed
// bytes. A reduction's choice decides its rounding, so nothing about the machine enters into it but
// which ranks share a host and, for a scan, whether they share cores.

namespace missive::collectives {
namespace {

std::size_t bytes_of(const reduction_arguments& call) {
  return make_buffer(nullptr, call.count, call.op.type()).bytes;
}

bool has_large_blocks(const exchange& self, std::size_t total_bytes) {
  return total_bytes >= large_block * self.size();
}

bool prefers_pipeline(const exchange& self, std::size_t bytes) {
  return self.size() > 2 && bytes >= pipeline_bytes && has_large_blocks(self, bytes);
}

bool prefers_forwarding(const exchange& self, std::size_t total_bytes) {
  return self.size() > few_ranks && total_bytes <= small_block * self.size();
}

bool prefers_tree(const exchange& self, const rooted_arguments& call) {
  const buffer block = self.rank() == call.root ? call.all(0) : call.own.data();
  return prefers_forwarding(self, block.bytes * self.size());
}

bool prefers_hosts(const exchange& self, const reduction_arguments& call) {
  if (self.hosts() == nullptr)
    return false;
  // With hosts in order, the long messages of halving stay within them anyway.
  return self.hosts()->is_in_order() ? bytes_of(call) <= most_for_leaders
                                     : call.op.is_commutative();
}

bool prefers_chain(const exchange& self, const reduction_arguments& call) {
  return self.shares_cores() || (self.size() > few_ranks && prefers_pipeline(self, bytes_of(call)));
}

/// `bytes` is the longer of a rank's two messages.
bool prefers_hub(const exchange& self, std::size_t bytes) {
  return self.shares_cores() && self.size() > 2 && self.size() <= most_ranks_for_hub &&
         bytes <= most_for_hub;
}

} // namespace

bool scatters_in_pairs(int ranks, std::size_t bytes) noexcept {
  return ranks <= 2 || bytes >= large_block * ranks;
}

task start_best(exchange& self, const barrier& call) {
  if (self.hosts() != nullptr)
    return barrier_by_hosts(self, call);
  return prefers_hub(self, 0) ? barrier_by_hub(self, call) : barrier_by_dissemination(self, call);
}

task start_best(exchange& self, const broadcast& call) {
  if (self.hosts() != nullptr)
    return broadcast_by_hosts(self, call);
  if (prefers_pipeline(self, call.data.data().bytes))
    return broadcast_by_scatter_and_ring(self, call);
  return broadcast_by_tree(self, call);
}

task start_best(exchange& self, const gather& call) {
  return prefers_tree(self, call) ? gather_by_tree(self, call) : gather_directly(self, call);
}

task start_best(exchange& self, const scatter& call) {
  return prefers_tree(self, call) ? scatter_by_tree(self, call) : scatter_directly(self, call);
}

// Only the root knows the sizes of these two.
task start_best(exchange& self, const gatherv& call) {
  return gather_directly(self, call);
}
task start_best(exchange& self, const scatterv& call) {
  return scatter_directly(self, call);
}

task start_best(exchange& self, const allgather& call) {
  if (self.hosts() != nullptr && self.hosts()->is_in_order() && call.all.is_regular() &&
      call.all(0).bytes <= large_block)
    return allgather_by_hosts(self, call);
  if (self.requires_exact_sizes() && call.all.is_regular() &&
      prefers_hub(self, call.all(0).bytes * self.size()))
    return allgather_by_hub(self, call);
  if (self.size() <= few_ranks)
    return allgather_directly(self, call);
  std::size_t total_bytes = 0;
  for (int rank = 0; rank < self.size(); ++rank)
    total_bytes += call.all(rank).bytes;
  // Bruck's algorithm copies everything once more, which is cheap only while that fits a cache.
  return total_bytes <= 4 * small_block * self.size() ? allgather_by_bruck(self, call)
                                                      : allgather_by_ring(self, call);
}

task start_best(exchange& self, const alltoall& call) {
  if (self.requires_exact_sizes() && call.incoming.is_regular() &&
      prefers_hub(self, call.incoming(0).bytes * self.size()))
    return alltoall_by_hub(self, call);
  if (call.incoming.is_regular() && prefers_forwarding(self, call.incoming(0).bytes * self.size()))
    return alltoall_by_bruck(self, call);
  return call.outgoing ? alltoall_directly(self, call) : alltoall_by_swaps(self, call);
}

task start_best(exchange& self, const reduce& call) {
  if (prefers_hosts(self, call))
    return reduce_by_hosts(self, call);
  if (self.size() > few_ranks && bytes_of(call) >= large_block * few_ranks)
    return reduce_by_halving(self, call);
  return reduce_by_tree(self, call);
}

task start_best(exchange& self, const allreduce& call) {
  if (prefers_hosts(self, call))
    return allreduce_by_hosts(self, call);
  const std::size_t bytes = bytes_of(call);
  if (prefers_hub(self, bytes))
    return allreduce_by_hub(self, call);
  // Two ranks move the same data either way, and halving only saves arithmetic.
  if (bytes < (self.size() == 2 ? 4 * large_block : halving_bytes))
    return allreduce_by_doubling(self, call);
  if (!std::has_single_bit(static_cast<unsigned>(self.size())) && has_large_blocks(self, bytes))
    return allreduce_by_pairs_and_ring(self, call);
  return allreduce_by_halving(self, call);
}

task start_best(exchange& self, const reduce_scatter& call) {
  const std::size_t bytes =
      make_buffer(nullptr, call.count_before(self.size()), call.op.type()).bytes;
  if (scatters_in_pairs(self.size(), bytes))
    return reduce_scatter_by_pairs(self, call);
  return prefers_hub(self, bytes) ? reduce_scatter_by_hub(self, call)
                                  : reduce_scatter_by_halving(self, call);
}

task start_best(exchange& self, const scan& call) {
  return prefers_chain(self, call) ? scan_by_chain(self, call) : scan_by_doubling(self, call);
}

task start_best(exchange& self, const exscan& call) {
  return prefers_chain(self, call) ? exscan_by_chain(self, call) : exscan_by_doubling(self, call);
}

} // namespace missive::collectives
