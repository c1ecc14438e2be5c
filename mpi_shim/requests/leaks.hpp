#pragma once

namespace missive::mpi {

/// Ends the job if the program has requests that it has neither completed nor freed.
/// No other thread may use MPI meanwhile.
void check_for_leaked_requests();

} // namespace missive::mpi
