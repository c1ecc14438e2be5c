#pragma once

#include "mpi_shim/collectives/operands.hpp"
#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/info/info.hpp"

namespace missive::mpi {

[[nodiscard]] MPI_Request psend_init(const collectives::array& partition, std::int64_t partitions,
                                     int destination, int tag, const comm_object& comm, hints);
[[nodiscard]] MPI_Request precv_init(const collectives::array& partition, std::int64_t partitions,
                                     int source, int tag, const comm_object& comm, hints);

void pready(int partition, MPI_Request handle);
void pready_range(int lowest, int highest, MPI_Request handle);
void pready_list(std::span<const int> partitions, MPI_Request handle);
[[nodiscard]] bool parrived(MPI_Request handle, int partition);

} // namespace missive::mpi
