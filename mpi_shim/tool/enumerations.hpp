#pragma once

#include "mpi_shim/tool/tool_call.hpp"

namespace missive::mpi {

/// Each names the numbers from 0 on.
enum class enumeration_name : std::uint8_t { stages, error_elements, wake_elements };

[[nodiscard]] MPI_T_enum enumeration_handle(enumeration_name which) noexcept;

void t_enum_get_info(MPI_T_enum handle, int* count, char* name, int* name_length);
void t_enum_get_item(MPI_T_enum handle, int index, int* value, char* name, int* name_length);

} // namespace missive::mpi
