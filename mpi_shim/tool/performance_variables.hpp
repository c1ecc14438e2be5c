#pragma once

// MPI_T's performance variables show runtime/progress/statistics.hpp.

#include "mpi_shim/tool/tool_call.hpp"

namespace missive::mpi {

/// The caller holds the lock.
void free_performance_sessions() noexcept;

[[nodiscard]] int t_pvar_get_num();
[[nodiscard]] int t_pvar_get_index(std::string_view name, int variable_class);
void t_pvar_get_info(int index, char* name, int* name_length, int* verbosity, int* variable_class,
                     MPI_Datatype* type, MPI_T_enum* enumeration, char* help, int* help_length,
                     int* binding, int* read_only, int* continuous, int* atomic);

[[nodiscard]] MPI_T_pvar_session t_pvar_session_create();
void t_pvar_session_free(MPI_T_pvar_session& session);
[[nodiscard]] MPI_T_pvar_handle t_pvar_handle_alloc(MPI_T_pvar_session session, int index,
                                                    void* bound_object, int& count);
void t_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle& handle);

void t_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
void t_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
void t_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
void t_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* value);
void t_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* value);
void t_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void* value);

} // namespace missive::mpi
