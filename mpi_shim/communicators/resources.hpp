#pragma once

#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/info/info.hpp"

namespace missive::mpi {

[[nodiscard]] MPI_Comm comm_split_type(comm_object& parent, int split_type, int key, hints wishes);
[[nodiscard]] MPI_Info get_hw_resource_info();

} // namespace missive::mpi
