#pragma once

#include "mpi_shim/collectives/launcher.hpp"
#include "mpi_shim/collectives/operands.hpp"
#include "mpi_shim/topologies/topologies.hpp"

namespace missive::mpi {

inline void neighbor_allgather(const launcher& launch, const array& own, const blocks& incoming) {
  launch(collectives::neighbour_trade{&neighbours_in(launch.comm()), own, {}, incoming});
}

inline void neighbor_alltoall(const launcher& launch, const blocks& outgoing,
                              const blocks& incoming) {
  launch(collectives::neighbour_trade{&neighbours_in(launch.comm()), {}, outgoing, incoming});
}

} // namespace missive::mpi
