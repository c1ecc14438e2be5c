#pragma once

// The variables whose addresses mean something special to MPICH's Fortran interfaces. A program has
// its own copies of them, which take the place of ours.

#include <mpi.h>

#pragma GCC visibility push(default)
extern "C" {

// The common blocks of mpif.h.
struct first_common {
  MPI_Fint bottom;
  MPI_Fint in_place;
  MPI_Fint status_ignore[MPI_F_STATUS_SIZE];
};
struct second_common {
  MPI_Fint statuses_ignore[MPI_F_STATUS_SIZE];
  MPI_Fint errcodes_ignore;
};
struct character_common {
  char argvs_null;
  char argv_null;
};
extern first_common numbers asm("mpipriv1_");
extern second_common more_numbers asm("mpipriv2_");
extern character_common characters asm("mpiprivc_");
extern MPI_Fint unweighted asm("mpifcmb5_");
extern MPI_Fint weights_empty asm("mpifcmb9_");
extern MPI_Fint buffer_automatic asm("mpifcmba_");

// The variables of mpi_f08. Ours has only the statuses, and shares the others with mpif.h.
extern MPI_F08_status f08_status_ignore asm("MPIR_F08_MPI_STATUS_IGNORE_OBJ");
extern MPI_F08_status f08_statuses_ignore asm("MPIR_F08_MPI_STATUSES_IGNORE_OBJ");
extern MPI_Fint f08_bottom asm("MPIR_F08_MPI_BOTTOM");
extern MPI_Fint f08_in_place asm("MPIR_F08_MPI_IN_PLACE");
extern MPI_Fint f08_unweighted asm("__mpi_f08_link_constants_MOD_mpi_unweighted");
extern MPI_Fint f08_weights_empty asm("__mpi_f08_link_constants_MOD_mpi_weights_empty");
extern MPI_Fint f08_errcodes_ignore asm("__mpi_f08_link_constants_MOD_mpi_errcodes_ignore");
extern MPI_Fint f08_buffer_automatic asm("__mpi_f08_link_constants_MOD_mpi_buffer_automatic");
extern char f08_argv_null asm("__mpi_f08_link_constants_MOD_mpi_argv_null");
extern char f08_argvs_null asm("__mpi_f08_link_constants_MOD_mpi_argvs_null");
}
#pragma GCC visibility pop

namespace missive::fortran::family {

inline void* bottom() noexcept {
  return &numbers.bottom;
}

inline void* in_place() noexcept {
  return &numbers.in_place;
}

inline void* automatic() noexcept {
  return &buffer_automatic;
}

/// `scalar`, with mpi_f08's special buffers replaced by those of mpif.h.
inline void* as_in_header(void* scalar) noexcept {
  return scalar == &f08_in_place ? in_place() : scalar == &f08_bottom ? bottom() : scalar;
}

inline bool is_automatic(const void* buffer) noexcept {
  return buffer == &buffer_automatic || buffer == &f08_buffer_automatic;
}

inline bool is_status_ignore(const void* status) noexcept {
  return status == numbers.status_ignore || status == &f08_status_ignore ||
         status == more_numbers.statuses_ignore || status == &f08_statuses_ignore;
}

inline bool is_errcodes_ignore(const void* codes) noexcept {
  return codes == &more_numbers.errcodes_ignore || codes == &f08_errcodes_ignore;
}

inline bool is_unweighted(const void* weights) noexcept {
  return weights == &unweighted || weights == &f08_unweighted;
}

inline bool is_weights_empty(const void* weights) noexcept {
  return weights == &weights_empty || weights == &f08_weights_empty;
}

inline bool is_without_arguments(const void* list) noexcept {
  return list == &characters.argv_null || list == &characters.argvs_null ||
         list == &f08_argv_null || list == &f08_argvs_null;
}

} // namespace missive::fortran::family
