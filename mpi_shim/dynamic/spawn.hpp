#pragma once

#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/info/info.hpp"

namespace missive::mpi {

void comm_spawn(std::string_view command, char** arguments, int most_processes, hints wishes,
                int root, comm_object& comm, MPI_Comm& made, int* codes);
void comm_spawn_multiple(std::span<char*> commands, char*** arguments,
                         std::span<const int> most_processes, std::span<const MPI_Info> wishes,
                         int root, comm_object& comm, MPI_Comm& made, int* codes);

/// Part of `MPI_Init`. In a job that was spawned, it waits for the parents and for all its ranks.
void open_parent_communicator();
[[nodiscard]] MPI_Comm comm_get_parent();

} // namespace missive::mpi
