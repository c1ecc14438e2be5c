#pragma once

// Calls that pick a predefined datatype by its properties.

#include "mpi_shim/datatypes/type_object.hpp"

namespace missive::mpi {

[[nodiscard]] MPI_Datatype type_match_size(int type_class, int size);
/// `MPI_DATATYPE_NULL` if the two can't be a pair.
[[nodiscard]] MPI_Datatype type_get_value_index(const type_object& value, const type_object& index);
[[nodiscard]] MPI_Datatype type_create_f90_integer(int range);
[[nodiscard]] MPI_Datatype type_create_f90_real(int precision, int range);
[[nodiscard]] MPI_Datatype type_create_f90_complex(int precision, int range);

} // namespace missive::mpi
