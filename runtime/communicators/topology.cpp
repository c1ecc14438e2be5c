#include "runtime/communicators/topology.hpp"

#include "runtime/collectives/vote.hpp"
#include "runtime/communicators/creation.hpp"
#include "runtime/communicators/group_operations.hpp"
#include "runtime/communicators/naming.hpp"
#include "transports/transport.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace missive {
namespace {

using collectives::neighbourhood;

std::vector<int> first_ranks(int count) {
  std::vector<int> ranks(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

ref<communicator> select(communicator& parent, std::span<const int> ranks) {
  return create(parent, include(*parent.members(), ranks));
}

ref<communicator> arrange(ref<communicator> team, topology shape) {
  team->set_shape(std::make_shared<const topology>(std::move(shape)));
  return team;
}

ref<communicator> arrange_on_grid(ref<communicator> team, grid points) {
  if (!team)
    return nullptr;
  std::vector<int> ranks;
  for (int dimension = 0; dimension < points.dimensions(); ++dimension)
    for (const int step : {-1, 1})
      ranks.push_back(
          points.shifted(team->rank(), dimension, step).value_or(collectives::no_neighbour));
  neighbourhood around(team->rank(), ranks, ranks, neighbourhood::pairing::crosswise);
  return arrange(std::move(team), {std::move(points), std::move(around)});
}

/// One end of an edge, for the rank at that end.
struct edge_notice {
  int other_end;
  int weight;
  int is_outgoing;
};

/// Where each block begins, and after those where the last one ends.
std::vector<std::int64_t> starts_of(const std::vector<std::int64_t>& lengths) {
  std::vector<std::int64_t> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  return starts;
}

/// Both ends learn of parallel edges in the same order: by who named them, then as they were named.
std::vector<edge_notice> tell_both_ends(communicator& team, std::span<const weighted_edge> edges) {
  using collectives::blocks;
  constexpr std::int64_t notice_bytes = sizeof(edge_notice);
  const datatype& bytes = collectives::byte_type();
  std::vector<std::int64_t> sent(team.size());
  for (const weighted_edge& edge : edges) {
    sent[edge.source] += notice_bytes;
    sent[edge.destination] += notice_bytes;
  }
  const std::vector<std::int64_t> sent_starts = starts_of(sent);
  std::vector<edge_notice> outgoing(2 * edges.size());
  std::vector<std::int64_t> next = sent_starts;
  const auto post = [&](int rank, const edge_notice& notice) {
    outgoing[std::exchange(next[rank], next[rank] + notice_bytes) / notice_bytes] = notice;
  };
  for (const auto [source, destination, weight] : edges) {
    post(source, {destination, weight, 1});
    post(destination, {source, weight, 0});
  }

  std::vector<std::int64_t> received(team.size());
  collectives::run(
      team, collectives::alltoall{blocks::regular(sent.data(), sizeof(std::int64_t), bytes),
                                  blocks::regular(received.data(), sizeof(std::int64_t), bytes)});
  const std::vector<std::int64_t> starts = starts_of(received);
  std::vector<edge_notice> incoming(starts.back() / notice_bytes);
  collectives::run(team,
                   collectives::alltoall{
                       blocks::varying(outgoing.data(), sent.data(), sent_starts.data(), bytes),
                       blocks::varying(incoming.data(), received.data(), starts.data(), bytes)});
  return incoming;
}

} // namespace

std::vector<int> place_on_grid(const communicator& parent, const grid& points) {
  std::vector<int> ranks = first_ranks(points.size());
  const transport& carrier = parent.actor().carrier();
  if (points.size() != parent.size() || !carrier.spans_hosts() || !is_of_one_job(parent))
    return ranks;
  std::map<unsigned, std::vector<int>> ranks_by_host;
  for (const int rank : ranks)
    ranks_by_host[carrier.host_of(parent.members()->peer(rank))].push_back(rank);
  const std::size_t on_each = ranks.size() / ranks_by_host.size();
  const auto differs = [&](const auto& host) { return host.second.size() != on_each; };
  if (std::ranges::any_of(ranks_by_host, differs))
    return ranks;

  const std::vector<int> places = points.ranks_by_tiles(static_cast<int>(on_each));
  auto place = places.begin();
  for (const auto& [host, members] : ranks_by_host)
    for (const int rank : members)
      ranks[*place++] = rank;
  return ranks;
}

ref<communicator> make_grid(communicator& parent, grid points, bool may_reorder) {
  const auto ranks = may_reorder ? place_on_grid(parent, points) : first_ranks(points.size());
  return arrange_on_grid(select(parent, ranks), std::move(points));
}

ref<communicator> make_slice(communicator& parent, std::span<const int> kept) {
  const grid& whole = std::get<grid>(parent.shape()->form);
  return arrange_on_grid(select(parent, whole.ranks_of_slice(kept, parent.rank())),
                         whole.slice(kept));
}

ref<communicator> make_graph(communicator& parent, graph whole) {
  ref<communicator> team = select(parent, first_ranks(whole.size()));
  if (!team)
    return nullptr;
  const std::span<const int> own = whole.neighbours_of(team->rank());
  const std::vector<int> ranks(own.begin(), own.end());
  neighbourhood around(team->rank(), ranks, ranks, neighbourhood::pairing::in_order);
  return arrange(std::move(team), {std::move(whole), std::move(around)});
}

ref<communicator> make_distributed_graph(communicator& parent, std::vector<int> sources,
                                         std::vector<int> destinations, edge_weights weights) {
  neighbourhood around(parent.rank(), std::move(sources), std::move(destinations),
                       neighbourhood::pairing::in_order);
  return arrange(duplicate(parent), {std::move(weights), std::move(around)});
}

ref<communicator> make_distributed_graph(communicator& parent, std::span<const weighted_edge> edges,
                                         bool has_weights) {
  std::vector<int> sources;
  std::vector<int> destinations;
  edge_weights weights{has_weights, {}, {}};
  for (const auto [other_end, weight, is_outgoing] : tell_both_ends(parent, edges)) {
    (is_outgoing != 0 ? destinations : sources).push_back(other_end);
    if (has_weights)
      (is_outgoing != 0 ? weights.outgoing : weights.incoming).push_back(weight);
  }
  return make_distributed_graph(parent, std::move(sources), std::move(destinations),
                                std::move(weights));
}

} // namespace missive
