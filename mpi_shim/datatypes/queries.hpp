#pragma once

#include "mpi_shim/datatypes/type_object.hpp"

namespace missive::mpi {

inline void type_commit(const owned<type_object>& type) {
  type.target.commit();
}
void type_free(const owned<type_object>& type);

[[nodiscard]] inline std::int64_t type_size(const type_object& type) {
  return static_cast<std::int64_t>(type.layout.size());
}
[[nodiscard]] inline MPI_Aint type_extent(const type_object& type) {
  return type.layout.extent();
}
[[nodiscard]] inline MPI_Aint type_lb(const type_object& type) {
  return type.layout.lower_bound();
}
[[nodiscard]] inline MPI_Aint type_ub(const type_object& type) {
  return type.layout.upper_bound();
}
void type_get_extent(const type_object& type, integer_ref lower_bound, integer_ref extent);
void type_get_true_extent(const type_object& type, integer_ref lower_bound, integer_ref extent);

[[nodiscard]] int type_get_envelope(const type_object& type, integer_ref integers,
                                    integer_ref addresses, integer_ref types);
[[nodiscard]] int type_get_envelope_c(const type_object& type, integer_ref integers,
                                      integer_ref addresses, integer_ref large_counts,
                                      integer_ref types);
void type_get_contents(const type_object& type, std::span<int> integers,
                       std::span<MPI_Aint> addresses, std::span<MPI_Datatype> types);
void type_get_contents_c(const type_object& type, std::span<int> integers,
                         std::span<MPI_Aint> addresses, std::span<MPI_Count> large_counts,
                         std::span<MPI_Datatype> types);

[[nodiscard]] std::int64_t get_count(const MPI_Status& status, const type_object& type);
[[nodiscard]] std::int64_t get_elements(const MPI_Status& status, const type_object& type);
void status_set_elements(MPI_Status& status, const type_object& type, std::int64_t elements);

/// The handle of a predefined type, or else a new one for the program to free.
[[nodiscard]] MPI_Datatype handle_for(const ref<type_definition>& part);

} // namespace missive::mpi
