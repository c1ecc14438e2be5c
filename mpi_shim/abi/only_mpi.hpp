#pragma once

namespace missive::mpi {

/// Throws if the process has loaded a second MPI. Under mpiexec the auditor notices it earlier.
void check_only_mpi();

} // namespace missive::mpi
