#pragma once

#include "tests/mpi/support.hpp"

#include <cstdint>

/// In a template test case with a `form` called `how`: makes a collective call, and waits for it.
#define RUN_ON(comm, name, nonblocking, ...)                                                       \
  run(how, comm, SIZED(MPI_##name), SIZED(MPI_##nonblocking), SIZED(MPI_##name##_init), __VA_ARGS__)
#define RUN(...) RUN_ON(MPI_COMM_WORLD, __VA_ARGS__)
#define EACH_FORM GENERATE(form::blocking, form::nonblocking, form::persistent)

namespace missive::test {

enum class form : std::uint8_t { blocking, nonblocking, persistent };

template <class Blocking, class Nonblocking, class Persistent, class... Args>
void run(form how, MPI_Comm comm, Blocking blocking, Nonblocking nonblocking, Persistent persistent,
         Args... arguments) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (how == form::blocking) {
    blocking(arguments..., comm);
  } else if (how == form::nonblocking) {
    nonblocking(arguments..., comm, &request);
  } else {
    persistent(arguments..., comm, MPI_INFO_NULL, &request);
    MPI_Start(&request);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK((request != MPI_REQUEST_NULL) == (how == form::persistent));
  if (how == form::persistent)
    MPI_Request_free(&request);
}

} // namespace missive::test
