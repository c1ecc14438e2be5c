// What MPICH's ABI exports besides the standard's functions.

#pragma GCC visibility push(default)
#include <mpi.h>
#pragma GCC visibility pop

// Only its address matters.
struct MPIR_T_pvar_handle_s {};

namespace {

int unweighted;
int weights_empty;
MPI_F08_status status_ignore;
MPI_F08_status statuses_ignore;
MPIR_T_pvar_handle_s all_handles;

} // namespace

MPI_Fint* MPI_F_STATUS_IGNORE = &status_ignore.count_lo;
MPI_Fint* MPI_F_STATUSES_IGNORE = &statuses_ignore.count_lo;
MPI_F08_status* MPI_F08_STATUS_IGNORE = &status_ignore;
MPI_F08_status* MPI_F08_STATUSES_IGNORE = &statuses_ignore;
int* const MPI_UNWEIGHTED = &unweighted;
int* const MPI_WEIGHTS_EMPTY = &weights_empty;
MPIR_T_pvar_handle_s* const MPI_T_PVAR_ALL_HANDLES = &all_handles;

int MPIR_Dup_fn(MPI_Comm /*object*/, int /*keyval*/, void* /*extra_state*/, void* value, void* copy,
                int* flag) {
  *static_cast<void**>(copy) = value;
  *flag = 1;
  return MPI_SUCCESS;
}
