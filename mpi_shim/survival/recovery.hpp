#pragma once

// User-level failure mitigation (ULFM).

#include "mpi_shim/communicators/comm_object.hpp"

namespace missive::mpi {

void comm_revoke(comm_object& comm);
[[nodiscard]] bool comm_is_revoked(const comm_object& comm);

[[nodiscard]] MPI_Group comm_get_failed(const comm_object& comm);
int comm_ack_failed(comm_object& comm, std::size_t count);
void comm_failure_ack(comm_object& comm);
[[nodiscard]] MPI_Group comm_failure_get_acked(const comm_object& comm);

void comm_agree(comm_object& comm, int& flag);
[[nodiscard]] MPI_Request comm_iagree(comm_object& comm, int& flag);
[[nodiscard]] MPI_Comm comm_shrink(comm_object& comm);
[[nodiscard]] MPI_Request comm_ishrink(comm_object& comm, MPI_Comm& shrunk);

} // namespace missive::mpi
