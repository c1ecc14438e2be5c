#pragma once

#include "mpi_shim/point_to_point/transfers.hpp"

namespace missive::mpi {

void probe(int source, int tag, const comm_object& comm, status_ref status);
[[nodiscard]] bool iprobe(int source, int tag, const comm_object& comm, status_ref status);
[[nodiscard]] MPI_Message mprobe(int source, int tag, const comm_object& comm, status_ref status);
[[nodiscard]] bool improbe(int source, int tag, const comm_object& comm, MPI_Message& message,
                           status_ref status);

void mrecv(const buffer& data, MPI_Message& message, status_ref status);
[[nodiscard]] MPI_Request imrecv(const buffer& data, MPI_Message& message);

} // namespace missive::mpi
