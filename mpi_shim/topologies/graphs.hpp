#pragma once

#include "mpi_shim/info/info.hpp"
#include "mpi_shim/topologies/topologies.hpp"

namespace missive::mpi {

[[nodiscard]] MPI_Comm graph_create(comm_object& parent, std::span<const int> ends,
                                    unsized_list edges, int reorder);
[[nodiscard]] int graph_map(const comm_object& parent, std::span<const int> ends,
                            unsized_list edges);
void graphdims_get(const comm_object& comm, int& nodes, int& edges);
void graph_get(const comm_object& comm, std::span<int> ends, std::span<int> edges);
[[nodiscard]] int graph_neighbors_count(const comm_object& comm, int rank);
void graph_neighbors(const comm_object& comm, int rank, std::span<int> neighbours);

[[nodiscard]] MPI_Comm dist_graph_create(comm_object& parent, std::span<const int> sources,
                                         std::span<const int> degrees, unsized_list destinations,
                                         unsized_list weights, hints wishes, int reorder);
[[nodiscard]] MPI_Comm dist_graph_create_adjacent(comm_object& parent, std::span<const int> sources,
                                                  unsized_list source_weights,
                                                  std::span<const int> destinations,
                                                  unsized_list destination_weights, hints wishes,
                                                  int reorder);
void dist_graph_neighbors_count(const comm_object& comm, int& in_degree, int& out_degree,
                                int& has_weights);
void dist_graph_neighbors(const comm_object& comm, std::span<int> sources,
                          argument<int*> source_weights, std::span<int> destinations,
                          argument<int*> destination_weights);

} // namespace missive::mpi
