#include "runtime/communicators/streams.hpp"

#include "runtime/collectives/vote.hpp"
#include "runtime/datatypes/constructors.hpp"

#include <algorithm>
#include <array>

namespace missive {
namespace {

// In `rank_actor::users_of`: a stream is sure to be busy, and most communicators lie idle.
constexpr int stream_weight = 1024;

/// How much a shard would be shared.
using shard_costs = std::array<std::int64_t, shard_count>;

shard_costs costs_for(rank_actor& actor, const stream* own) {
  const shard_set settled = own != nullptr ? own->shards() : 0;
  shard_costs costs{};
  for (unsigned index = 0; index < shard_count; ++index)
    if ((settled & only_shard(index)) == 0)
      costs[index] = actor.users_of(index).load(std::memory_order_relaxed) +
                     (settled != 0 ? stream_weight : 0);
  return costs;
}

/// Threads that choose at once see the same costs, and have different values of `draw`.
unsigned cheapest(const shard_costs& costs, unsigned draw) {
  const std::int64_t least = std::ranges::min(costs);
  std::vector<unsigned> equals;
  for (unsigned index = 0; index < shard_count; ++index)
    if (costs[index] == least)
      equals.push_back(index);
  return equals[draw % equals.size()];
}

} // namespace

stream::~stream() {
  for_each_bit(shards(), [&](unsigned index) { actor_.users_of(index) -= stream_weight; });
}

void stream::settle_on(unsigned shard_index) noexcept {
  if ((shards_.fetch_or(only_shard(shard_index)) & only_shard(shard_index)) == 0)
    actor_.users_of(shard_index) += stream_weight;
}

stream_lanes::stream_lanes(communicator& parent, std::span<stream* const> own)
    : counts_(parent.size()) {
  using namespace collectives;
  counts_[parent.rank()] = static_cast<int>(own.size());
  run(parent, allgather{{}, blocks::regular(counts_.data(), sizeof(int), byte_type())});

  std::vector<shard_costs> lanes(std::ranges::max(counts_));
  for (std::size_t lane = 0; lane < own.size(); ++lane)
    lanes[lane] = costs_for(parent.actor(), own[lane]);
  const datatype_ref cost_type = make_scalar(scalar::int64);
  run(parent, allreduce{{lanes.data(), lanes.data(), lanes.size() * shard_count,
                         reduction(reduce_op::sum, *cost_type)}});

  shard_costs taken{};
  for (shard_costs& costs : lanes) {
    std::ranges::transform(costs, taken, costs.begin(), std::plus{});
    shards_.push_back(cheapest(costs, parent.identity().home_shard));
    taken[shards_.back()] += std::int64_t{stream_weight} * parent.size();
  }
  for (std::size_t lane = 0; lane < own.size(); ++lane)
    if (own[lane] != nullptr)
      own[lane]->settle_on(shards_[lane]);
}

ref<communicator> stream_lanes::make_communicator(communicator& parent) const {
  communicator_identity identity = parent.mint_child(0);
  identity.home_shard = shards_.front();
  identity.has_streams = true;
  return make_ref<communicator>(parent.actor(), parent.members(), parent.rank(), identity);
}

void stream_lanes::redirect(const communicator& team, selector& route,
                            stream_pair ends) const noexcept {
  if (ends.source == 0 && ends.destination == 0)
    return;
  route.home = &team.actor().shard_at(shards_[ends.destination]);
  // The collectives' context is the parent of no other.
  route.label.context = derive_context(mix(route.label.context + 1, ends.source), ends.destination);
}

} // namespace missive
