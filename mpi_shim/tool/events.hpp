#pragma once

// MPI_T's events. They happen only on paths that are slow anyway, and have one source.

#include "mpi_shim/info/info.hpp"
#include "mpi_shim/tool/tool_call.hpp"

namespace missive::mpi {

/// Calls back the tools that listen for errors.
void announce_error(int error_class, int code);
/// The caller holds the lock.
void free_event_registrations() noexcept;

[[nodiscard]] int t_source_get_num();
void t_source_get_info(int index, char* name, int* name_length, char* help, int* help_length,
                       MPI_T_source_order* ordering, MPI_Count* ticks_a_second,
                       MPI_Count* most_ticks, MPI_Info* info);
[[nodiscard]] MPI_Count t_source_get_timestamp(int index);

[[nodiscard]] int t_event_get_num();
[[nodiscard]] int t_event_get_index(std::string_view name);
void t_event_get_info(int index, char* name, int* name_length, int* verbosity, MPI_Datatype* types,
                      MPI_Aint* displacements, int* elements, MPI_T_enum* enumeration,
                      MPI_Info* info, char* help, int* help_length, int* binding);

[[nodiscard]] MPI_T_event_registration t_event_handle_alloc(int index, void* bound_object,
                                                            hints wishes);
void t_event_handle_free(MPI_T_event_registration handle, void* user_data,
                         MPI_T_event_free_cb_function* on_free);
void t_event_handle_set_info(MPI_T_event_registration handle, hints wishes);
[[nodiscard]] MPI_Info t_event_handle_get_info(MPI_T_event_registration handle);
void t_event_register_callback(MPI_T_event_registration handle, MPI_T_cb_safety safety,
                               hints wishes, void* user_data, MPI_T_event_cb_function* on_event);
void t_event_callback_set_info(MPI_T_event_registration handle, MPI_T_cb_safety safety,
                               hints wishes);
[[nodiscard]] MPI_Info t_event_callback_get_info(MPI_T_event_registration handle,
                                                 MPI_T_cb_safety safety);
void t_event_set_dropped_handler(MPI_T_event_registration handle,
                                 MPI_T_event_dropped_cb_function* on_dropped);

// For callbacks.
void t_event_read(MPI_T_event_instance handle, int element, void* value);
void t_event_copy(MPI_T_event_instance handle, void* values);
[[nodiscard]] MPI_Count t_event_get_timestamp(MPI_T_event_instance handle);
[[nodiscard]] int t_event_get_source(MPI_T_event_instance handle);

} // namespace missive::mpi
