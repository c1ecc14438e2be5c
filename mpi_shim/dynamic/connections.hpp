#pragma once

#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/info/info.hpp"

namespace missive::mpi {

void open_port(hints wishes, text_buffer name);
void close_port(std::string_view name);
void comm_accept(std::string_view name, hints wishes, int root, comm_object& comm, MPI_Comm& made);
void comm_connect(std::string_view name, hints wishes, int root, comm_object& comm, MPI_Comm& made);
void comm_join(int socket, MPI_Comm& made);
void comm_disconnect(const owned<comm_object>& comm);

void publish_name(std::string_view service, hints wishes, std::string_view port_name);
void unpublish_name(std::string_view service, hints wishes, std::string_view port_name);
void lookup_name(std::string_view service, hints wishes, text_buffer port_name);

/// A communicator that has no parent to inherit from.
[[nodiscard]] comm_object& make_orphan(ref<communicator> team);

} // namespace missive::mpi
