#pragma once

// The collectives that move data without combining it.

#include "mpi_shim/collectives/launcher.hpp"
#include "mpi_shim/collectives/operands.hpp"

namespace missive::mpi {

inline void barrier(const launcher& launch) {
  launch(collectives::barrier{});
}

inline void bcast(const launcher& launch, const array& data, int root) {
  launch(collectives::broadcast{data, root});
}

void gather(const launcher& launch, const array& own, const blocks& all, int root);
void gatherv(const launcher& launch, const array& own, const blocks& all, int root);
void scatter(const launcher& launch, const blocks& all, const array& own, int root);
void scatterv(const launcher& launch, const blocks& all, const array& own, int root);
void allgather(const launcher& launch, const array& own, const blocks& all);
void alltoall(const launcher& launch, const blocks& outgoing, const blocks& incoming);

} // namespace missive::mpi
