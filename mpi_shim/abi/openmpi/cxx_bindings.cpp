// Any C++ file that includes the mpi.h of Open MPI 4 imports these names from the library of its
// C++ bindings, though few programs ever call them.

#include "mpi_shim/abi/unserved.hpp"

extern "C" {

[[gnu::visibility("default")]] void ompi_op_set_cxx_callback() {
  missive::mpi::refuse_cxx_bindings();
}

#define MISSIVE_SAME_AS_ABOVE [[gnu::visibility("default"), gnu::alias("ompi_op_set_cxx_callback")]]

MISSIVE_SAME_AS_ABOVE void ompi_mpi_cxx_op_intercept();
MISSIVE_SAME_AS_ABOVE void construct_comm() asm("_ZN3MPI4CommC2Ev");
MISSIVE_SAME_AS_ABOVE void free_datatype() asm("_ZN3MPI8Datatype4FreeEv");
MISSIVE_SAME_AS_ABOVE void free_window() asm("_ZN3MPI3Win4FreeEv");
}
