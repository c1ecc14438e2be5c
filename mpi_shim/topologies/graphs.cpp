#include "mpi_shim/topologies/graphs.hpp"

#include "mpi_shim/communicators/communicators.hpp"

#include <algorithm>

namespace missive::mpi {
namespace {

const graph& graph_of(const comm_object& comm) {
  return form_of<graph>(comm, "a graph");
}

const edge_weights& weights_of(const comm_object& comm) {
  return form_of<edge_weights>(comm, "a distributed graph");
}

std::vector<int> to_nodes(std::span<const int> ranks, const char* name, int nodes,
                          bool may_be_null = false) {
  std::vector<int> checked(ranks.begin(), ranks.end());
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    if (may_be_null && ranks[index] == MPI_PROC_NULL)
      checked[index] = collectives::no_neighbour;
    else if (ranks[index] < 0 || ranks[index] >= nodes)
      reject(MPI_ERR_RANK, "{}[{}] is {}, but the graph's nodes go from 0 to {}", name, index,
             ranks[index], nodes - 1);
  }
  return checked;
}

graph to_graph(const comm_object& parent, std::span<const int> ends, unsized_list edges) {
  if (std::ssize(ends) > parent.peers)
    reject(MPI_ERR_ARG, "nnodes is {}, but the communicator has only {} ranks", ends.size(),
           parent.peers);
  int total = 0;
  for (std::size_t node = 0; node < ends.size(); total = ends[node++])
    if (ends[node] < total)
      reject(MPI_ERR_ARG, "index[{}] is {}, but the nodes before it already have {} edges", node,
             ends[node], total);
  return {{ends.begin(), ends.end()},
          to_nodes(to_span(edges, total), edges.name, static_cast<int>(ends.size()))};
}

template <class Number>
std::span<Number> to_weight_span(argument<Number*> weights, std::int64_t count) {
  if (weights.value == MPI_WEIGHTS_EMPTY && count != 0)
    reject(MPI_ERR_ARG, "{} is MPI_WEIGHTS_EMPTY, but there are {} edges", weights.name, count);
  return to_span(weights, count);
}

/// Empty for `MPI_UNWEIGHTED`.
std::vector<int> to_weights(unsized_list weights, std::int64_t count) {
  if (weights.value == MPI_UNWEIGHTED)
    return {};
  const std::span<const int> given = to_weight_span(weights, count);
  if (const auto lowest = std::ranges::min_element(given); lowest != given.end() && *lowest < 0)
    reject(MPI_ERR_ARG, "{}[{}] is {}, but must not be negative", weights.name,
           lowest - given.begin(), *lowest);
  return {given.begin(), given.end()};
}

/// Writes as many as there is room for.
std::span<int> write(std::span<const int> numbers, std::span<int> room) {
  room = room.first(std::min(numbers.size(), room.size()));
  std::ranges::copy(numbers.first(room.size()), room.begin());
  return room;
}

void write_neighbours(std::span<const int> ranks, std::span<int> room, std::span<const int> weights,
                      argument<int*> room_for_weights) {
  room = write(ranks, room);
  for (int& rank : room)
    if (rank == collectives::no_neighbour)
      rank = MPI_PROC_NULL;
  if (!weights.empty() && room_for_weights.value != MPI_UNWEIGHTED)
    write(weights, to_weight_span(room_for_weights, std::ssize(room)));
}

std::span<const int> neighbours_of(const comm_object& comm, int rank) {
  const graph& whole = graph_of(comm);
  if (!comm.has_peer(rank))
    reject_rank({rank, "rank"}, comm.peers, MPI_ERR_RANK);
  return whole.neighbours_of(rank);
}

/// The assertions among the hints hold, but no vote spreads the tags.
MPI_Comm make_hinted(comm_object& parent, ref<communicator> team, hints wishes) {
  comm_object& made = make_child(parent, std::move(team));
  comm_set_info(made, wishes);
  return handle_of(made);
}

} // namespace

MPI_Comm graph_create(comm_object& parent, std::span<const int> ends, unsized_list edges,
                      int /*reorder*/) {
  return make_child_or_null(parent, make_graph(*parent.team, to_graph(parent, ends, edges)));
}

int graph_map(const comm_object& parent, std::span<const int> ends, unsized_list edges) {
  const int rank = parent.team->rank();
  return rank < to_graph(parent, ends, edges).size() ? rank : MPI_UNDEFINED;
}

void graphdims_get(const comm_object& comm, int& nodes, int& edges) {
  nodes = graph_of(comm).size();
  edges = static_cast<int>(graph_of(comm).edges.size());
}

void graph_get(const comm_object& comm, std::span<int> ends, std::span<int> edges) {
  write(graph_of(comm).ends, ends);
  write(graph_of(comm).edges, edges);
}

int graph_neighbors_count(const comm_object& comm, int rank) {
  return static_cast<int>(neighbours_of(comm, rank).size());
}

void graph_neighbors(const comm_object& comm, int rank, std::span<int> neighbours) {
  write(neighbours_of(comm, rank), neighbours);
}

MPI_Comm dist_graph_create(comm_object& parent, std::span<const int> sources,
                           std::span<const int> degrees, unsized_list destinations,
                           unsized_list weights, hints wishes, int /*reorder*/) {
  const std::vector<int> tails = to_nodes(sources, "sources", parent.peers);
  std::int64_t total = 0;
  for (std::size_t index = 0; index < degrees.size(); total += degrees[index++])
    if (degrees[index] < 0)
      reject(MPI_ERR_ARG, "degrees[{}] is {}, but must not be negative", index, degrees[index]);
  const std::vector<int> heads =
      to_nodes(to_span(destinations, total), destinations.name, parent.peers);
  std::vector<int> costs = to_weights(weights, total);
  costs.resize(heads.size());

  std::vector<weighted_edge> edges;
  edges.reserve(heads.size());
  for (std::size_t index = 0; index < tails.size(); ++index)
    for (int left = degrees[index]; left > 0; --left)
      edges.push_back({tails[index], heads[edges.size()], costs[edges.size()]});
  return make_hinted(
      parent, make_distributed_graph(*parent.team, edges, weights.value != MPI_UNWEIGHTED), wishes);
}

MPI_Comm dist_graph_create_adjacent(comm_object& parent, std::span<const int> sources,
                                    unsized_list source_weights, std::span<const int> destinations,
                                    unsized_list destination_weights, hints wishes,
                                    int /*reorder*/) {
  const bool weighs_in = source_weights.value != MPI_UNWEIGHTED;
  const bool weighs_out = destination_weights.value != MPI_UNWEIGHTED;
  if (weighs_in != weighs_out && !sources.empty() && !destinations.empty())
    reject(MPI_ERR_ARG, "only one of sourceweights and destweights is MPI_UNWEIGHTED");
  edge_weights weights{(weighs_in || sources.empty()) && (weighs_out || destinations.empty()) &&
                           (weighs_in || weighs_out),
                       to_weights(source_weights, std::ssize(sources)),
                       to_weights(destination_weights, std::ssize(destinations))};
  return make_hinted(
      parent,
      make_distributed_graph(*parent.team, to_nodes(sources, "sources", parent.peers, true),
                             to_nodes(destinations, "destinations", parent.peers, true),
                             std::move(weights)),
      wishes);
}

void dist_graph_neighbors_count(const comm_object& comm, int& in_degree, int& out_degree,
                                int& has_weights) {
  has_weights = weights_of(comm).are_given ? 1 : 0;
  in_degree = neighbours_in(comm).in_degree();
  out_degree = neighbours_in(comm).out_degree();
}

void dist_graph_neighbors(const comm_object& comm, std::span<int> sources,
                          argument<int*> source_weights, std::span<int> destinations,
                          argument<int*> destination_weights) {
  const edge_weights& weights = weights_of(comm);
  const collectives::neighbourhood& around = neighbours_in(comm);
  write_neighbours(around.sources(), sources, weights.incoming, source_weights);
  write_neighbours(around.destinations(), destinations, weights.outgoing, destination_weights);
}

} // namespace missive::mpi
