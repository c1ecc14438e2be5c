#pragma once

// Generalized requests: the program does the work, and says when it is complete.

#include "mpi_shim/requests/request_table.hpp"

namespace missive::mpi {

/// Any of the functions may be null.
[[nodiscard]] MPI_Request grequest_start(MPI_Grequest_query_function* on_query,
                                         MPI_Grequest_free_function* on_free,
                                         MPI_Grequest_cancel_function* on_cancel, void* state);
void grequest_complete(MPI_Request handle);

/// The request, and copies of its handle, last until it has also been completed.
void free_generalized(request_object& freed);

} // namespace missive::mpi
