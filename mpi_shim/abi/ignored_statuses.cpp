// Where Fortran's MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE are. A Fortran library points these at
// its own variables when it is loaded.

#pragma GCC visibility push(default)
#include <mpi.h>
#pragma GCC visibility pop

#include <array>

namespace {

std::array<MPI_Fint, MPI_F_STATUS_SIZE> status_ignore;
std::array<MPI_Fint, MPI_F_STATUS_SIZE> statuses_ignore;
MPI_F08_status f08_status_ignore;
MPI_F08_status f08_statuses_ignore;

} // namespace

MPI_Fint* MPI_F_STATUS_IGNORE = status_ignore.data();
MPI_Fint* MPI_F_STATUSES_IGNORE = statuses_ignore.data();
MPI_F08_status* MPI_F08_STATUS_IGNORE = &f08_status_ignore;
MPI_F08_status* MPI_F08_STATUSES_IGNORE = &f08_statuses_ignore;
