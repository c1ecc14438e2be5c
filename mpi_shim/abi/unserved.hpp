#pragma once

// What happens when a program that was built for another MPI calls something that only it has.

namespace missive::mpi {

/// Raises `MPI_ERR_UNSUPPORTED_OPERATION`.
[[gnu::cold]] int refuse_extension(const char* name);

/// Ends the job, since their functions return no error.
[[noreturn, gnu::cold]] void refuse_cxx_bindings();

} // namespace missive::mpi
