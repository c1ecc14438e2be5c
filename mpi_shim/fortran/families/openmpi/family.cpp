#include <family.hpp>

// gfortran aligns its common blocks to the widest vectors.
alignas(64) MPI_Fint bottom_common;
alignas(64) MPI_Fint in_place_common;
alignas(64) MPI_Fint status_ignore[MPI_F_STATUS_SIZE];
alignas(64) MPI_Fint statuses_ignore[MPI_F_STATUS_SIZE];
alignas(64) MPI_Fint errcodes_ignore;
alignas(64) MPI_Fint unweighted;
alignas(64) MPI_Fint weights_empty;
alignas(64) char argv_null;
alignas(64) char argvs_null;

namespace {

[[gnu::constructor]] void show_statuses_to_c() {
  MPI_F_STATUS_IGNORE = status_ignore;
  MPI_F_STATUSES_IGNORE = statuses_ignore;
  MPI_F08_STATUS_IGNORE = reinterpret_cast<MPI_F08_status*>(status_ignore);
  MPI_F08_STATUSES_IGNORE = reinterpret_cast<MPI_F08_status*>(statuses_ignore);
}

} // namespace
