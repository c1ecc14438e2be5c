#include <family.hpp>

// gfortran aligns its common blocks to the widest vectors.
alignas(64) first_common numbers;
alignas(64) second_common more_numbers;
alignas(64) character_common characters;
alignas(64) MPI_Fint unweighted;
alignas(64) MPI_Fint weights_empty;
alignas(64) MPI_Fint buffer_automatic;

alignas(64) MPI_F08_status f08_status_ignore;
alignas(64) MPI_F08_status f08_statuses_ignore;
MPI_Fint f08_bottom;
MPI_Fint f08_in_place;
MPI_Fint f08_unweighted;
MPI_Fint f08_weights_empty;
MPI_Fint f08_errcodes_ignore;
MPI_Fint f08_buffer_automatic;
char f08_argv_null;
char f08_argvs_null;

namespace {

[[gnu::constructor]] void show_statuses_to_c() {
  MPI_F_STATUS_IGNORE = numbers.status_ignore;
  MPI_F_STATUSES_IGNORE = more_numbers.statuses_ignore;
  MPI_F08_STATUS_IGNORE = &f08_status_ignore;
  MPI_F08_STATUSES_IGNORE = &f08_statuses_ignore;
}

} // namespace
