// What MPICH's ABI exports besides the standard's functions.

#pragma GCC visibility push(default)
#include <mpi.h>
#pragma GCC visibility pop

#include "mpi_shim/core/callback.hpp"

// Only its address matters.
struct MPIR_T_pvar_handle_s {};

namespace {

int unweighted;
int weights_empty;
MPIR_T_pvar_handle_s all_handles;

} // namespace

int* const MPI_UNWEIGHTED = &unweighted;
int* const MPI_WEIGHTS_EMPTY = &weights_empty;
MPIR_T_pvar_handle_s* const MPI_T_PVAR_ALL_HANDLES = &all_handles;

int MPIR_Dup_fn(MPI_Comm owner, int keyval, void* extra_state, void* value, void* copy, int* flag) {
  return missive::mpi::duplicate_attribute(owner, keyval, extra_state, value, copy, flag);
}
