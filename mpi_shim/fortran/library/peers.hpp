#pragma once

// What a communicator decides about a call's arrays. A null handle makes them empty, which leaves
// the complaint to the call itself.

#include "mpi_shim/fortran/hooks.hpp"

namespace missive::fortran {

inline int count_peers(MPI_Comm comm) {
  int is_inter = 0;
  int size = 0;
  if (comm != MPI_COMM_NULL && PMPI_Comm_test_inter(comm, &is_inter) == MPI_SUCCESS)
    (is_inter != 0 ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &size);
  return size;
}

struct neighbour_counts {
  int sources = 0;
  int destinations = 0;
};

inline neighbour_counts count_neighbours(MPI_Comm comm) {
  int topology = MPI_UNDEFINED;
  if (comm != MPI_COMM_NULL)
    PMPI_Topo_test(comm, &topology);
  neighbour_counts counts;
  int number = 0;
  if (topology == MPI_CART) {
    PMPI_Cartdim_get(comm, &number);
    counts = {2 * number, 2 * number};
  } else if (topology == MPI_GRAPH) {
    PMPI_Comm_rank(comm, &number);
    PMPI_Graph_neighbors_count(comm, number, &counts.sources);
    counts.destinations = counts.sources;
  } else if (topology == MPI_DIST_GRAPH) {
    PMPI_Dist_graph_neighbors_count(comm, &counts.sources, &counts.destinations, &number);
  }
  return counts;
}

inline bool is_root(MPI_Comm comm, int root) {
  int rank = MPI_UNDEFINED;
  return comm != MPI_COMM_NULL && PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS && rank == root;
}

} // namespace missive::fortran
