#pragma once

#include "mpi_shim/topologies/topologies.hpp"

namespace missive::mpi {

void dims_create(int nodes, std::span<int> extents);

[[nodiscard]] MPI_Comm cart_create(comm_object& parent, std::span<const int> extents,
                                   std::span<const int> periods, int reorder);
[[nodiscard]] int cart_map(const comm_object& parent, std::span<const int> extents,
                           std::span<const int> periods);
[[nodiscard]] MPI_Comm cart_sub(comm_object& parent, unsized_list kept);

[[nodiscard]] int cartdim_get(const comm_object& comm);
void cart_get(const comm_object& comm, std::span<int> extents, std::span<int> periods,
              std::span<int> coordinates);
[[nodiscard]] int cart_rank(const comm_object& comm, unsized_list coordinates);
void cart_coords(const comm_object& comm, int rank, std::span<int> coordinates);
void cart_shift(const comm_object& comm, int dimension, int distance, int& source,
                int& destination);

} // namespace missive::mpi
