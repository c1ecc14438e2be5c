// Open MPI's predefined attribute callbacks are real functions. Those of one kind differ only in
// the type of a handle that they ignore.

#pragma GCC visibility push(default)
#include <mpi.h>
#pragma GCC visibility pop

#include "mpi_shim/core/callback.hpp"

#define MISSIVE_CALLBACKS(prefix, Handle)                                                          \
  int prefix##_DUP_FN(Handle owner, int keyval, void* state, void* value, void* copy, int* flag) { \
    return missive::mpi::duplicate_attribute(owner, keyval, state, value, copy, flag);             \
  }                                                                                                \
  int prefix##_NULL_COPY_FN(Handle, int, void*, void*, void*, int* flag) {                         \
    *flag = 0;                                                                                     \
    return MPI_SUCCESS;                                                                            \
  }                                                                                                \
  int prefix##_NULL_DELETE_FN(Handle, int, void*, void*) {                                         \
    return MPI_SUCCESS;                                                                            \
  }

MISSIVE_CALLBACKS(OMPI_C_MPI, MPI_Comm)
MISSIVE_CALLBACKS(OMPI_C_MPI_COMM, MPI_Comm)
MISSIVE_CALLBACKS(OMPI_C_MPI_TYPE, MPI_Datatype)
MISSIVE_CALLBACKS(OMPI_C_MPI_WIN, MPI_Win)
