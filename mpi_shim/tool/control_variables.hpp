#pragma once

// MPI_T's control variables are the settings of base/settings.hpp.

#include "mpi_shim/tool/tool_call.hpp"

namespace missive::mpi {

/// The caller holds the lock.
void free_control_handles() noexcept;

[[nodiscard]] int t_cvar_get_num();
[[nodiscard]] int t_cvar_get_index(std::string_view name);
void t_cvar_get_info(int index, char* name, int* name_length, int* verbosity, MPI_Datatype* type,
                     MPI_T_enum* enumeration, char* help, int* help_length, int* binding,
                     int* scope);
[[nodiscard]] MPI_T_cvar_handle t_cvar_handle_alloc(int index, void* bound_object, int& count);
void t_cvar_handle_free(MPI_T_cvar_handle& handle);
void t_cvar_read(MPI_T_cvar_handle handle, void* value);
void t_cvar_write(MPI_T_cvar_handle handle, const void* value);

} // namespace missive::mpi
