#include "mpi_shim/topologies/topologies.hpp"

namespace missive::mpi {

void reject_topology(const comm_object& comm, const char* wanted) {
  reject(MPI_ERR_TOPOLOGY, "comm needs {} topology, but has {}", wanted,
         comm.team->shape() ? "another kind" : "none");
}

int topo_test(const comm_object& comm) {
  const topology* const shape = comm.team->shape().get();
  if (shape == nullptr)
    return MPI_UNDEFINED;
  if (std::holds_alternative<grid>(shape->form))
    return MPI_CART;
  return std::holds_alternative<graph>(shape->form) ? MPI_GRAPH : MPI_DIST_GRAPH;
}

} // namespace missive::mpi
