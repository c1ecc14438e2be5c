#pragma once

// In every ABI, both of Fortran's forms of a status have the bytes of C's.

#include "mpi_shim/requests/status.hpp"

#include <cstring>

namespace missive::mpi {

static_assert(sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(MPI_Fint));
static_assert(sizeof(MPI_Status) == sizeof(MPI_F08_status));

template <class Status>
[[nodiscard]] Status& to_fortran_status(argument<Status*> status) {
  Status& found = required(status);
  for (const void* ignored :
       std::initializer_list<const void*>{MPI_F_STATUS_IGNORE, MPI_F_STATUSES_IGNORE,
                                          MPI_F08_STATUS_IGNORE, MPI_F08_STATUSES_IGNORE})
    if (status.value == ignored)
      reject(MPI_ERR_ARG, "{} is Fortran's MPI_STATUS_IGNORE", status.name);
  return found;
}

template <class From, class To>
void copy_status(const From& from, To& to) noexcept {
  std::memmove(&to, &from, sizeof(MPI_Status));
}

} // namespace missive::mpi
