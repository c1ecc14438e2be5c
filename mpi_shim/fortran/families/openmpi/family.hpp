#pragma once

// The variables whose addresses mean something special to Open MPI's Fortran interfaces. A program
// has its own copies of them, which take the place of ours.

#include <mpi.h>

#pragma GCC visibility push(default)
extern "C" {

extern MPI_Fint bottom_common asm("mpi_fortran_bottom_");
extern MPI_Fint in_place_common asm("mpi_fortran_in_place_");
extern MPI_Fint status_ignore[MPI_F_STATUS_SIZE] asm("mpi_fortran_status_ignore_");
extern MPI_Fint statuses_ignore[MPI_F_STATUS_SIZE] asm("mpi_fortran_statuses_ignore_");
extern MPI_Fint errcodes_ignore asm("mpi_fortran_errcodes_ignore_");
extern MPI_Fint unweighted asm("mpi_fortran_unweighted_");
extern MPI_Fint weights_empty asm("mpi_fortran_weights_empty_");
extern char argv_null asm("mpi_fortran_argv_null_");
extern char argvs_null asm("mpi_fortran_argvs_null_");
}
#pragma GCC visibility pop

namespace missive::fortran::family {

inline void* bottom() noexcept {
  return &bottom_common;
}

inline void* in_place() noexcept {
  return &in_place_common;
}

/// These versions of Open MPI have no `MPI_BUFFER_AUTOMATIC` in Fortran.
inline void* automatic() noexcept {
  return MPI_BUFFER_AUTOMATIC;
}

inline bool is_automatic(const void* /*buffer*/) noexcept {
  return false;
}

inline bool is_status_ignore(const void* status) noexcept {
  return status == status_ignore || status == statuses_ignore;
}

inline bool is_errcodes_ignore(const void* codes) noexcept {
  return codes == &errcodes_ignore;
}

inline bool is_unweighted(const void* weights) noexcept {
  return weights == &unweighted;
}

inline bool is_weights_empty(const void* weights) noexcept {
  return weights == &weights_empty;
}

inline bool is_without_arguments(const void* list) noexcept {
  return list == &argv_null || list == &argvs_null;
}

} // namespace missive::fortran::family
