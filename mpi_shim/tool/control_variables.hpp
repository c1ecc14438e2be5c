#pragma once

// MPI_T's control variables are the settings of base/settings.hpp.

#include "mpi_shim/core/arguments.hpp"

#include <exception>

namespace missive::mpi {

/// The tool interface returns its errors, and has classes of its own for them.
[[nodiscard]] int tool_error(const std::exception& caught) noexcept;

[[nodiscard]] int t_init_thread(int level);
void t_finalize();

[[nodiscard]] int t_cvar_get_num();
[[nodiscard]] int t_cvar_get_index(std::string_view name);
/// Any output may be null.
void t_cvar_get_info(int index, char* name, int* name_length, int* verbosity, MPI_Datatype* type,
                     MPI_T_enum* enumeration, char* help, int* help_length, int* binding,
                     int* scope);
[[nodiscard]] MPI_T_cvar_handle t_cvar_handle_alloc(int index, void* bound_object, int& count);
void t_cvar_handle_free(MPI_T_cvar_handle& handle);
void t_cvar_read(MPI_T_cvar_handle handle, void* value);
void t_cvar_write(MPI_T_cvar_handle handle, const void* value);

} // namespace missive::mpi
