#pragma once

// In a job that outlives its ranks, a death interrupts a request for a message from any source. The
// request stays pending, and goes on once the program has acknowledged that death.

#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/requests/operation.hpp"

namespace missive::mpi {

/// A persistent one isn't started yet.
[[nodiscard]] MPI_Request receive_from_anyone(const buffer& data, int tag, const comm_object& comm,
                                              bool is_persistent);

/// For a request of that kind that seems done: whether it is only interrupted.
[[nodiscard]] bool stays_pending(operation& receive);

void resume_wildcard_receives(const comm_object& comm);

} // namespace missive::mpi
