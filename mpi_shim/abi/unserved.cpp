#include "mpi_shim/abi/unserved.hpp"

#include "mpi_shim/errors/handlers.hpp"

namespace missive::mpi {

int refuse_extension(const char* name) {
  const failure missing(MPI_ERR_UNSUPPORTED_OPERATION,
                        "this is an extension of the MPI that the program was built for, which "
                        "Missive does not provide. Rebuild the program with Missive's mpicc");
  return raise_error(missing, name, nullptr);
}

void refuse_cxx_bindings() {
  end_job(1, "the program uses MPI's C++ bindings, which MPI 3 removed and Missive does not "
             "provide. Change it to the C calls, and rebuild it with Missive's mpicxx");
}

} // namespace missive::mpi
