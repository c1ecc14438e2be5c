#pragma once

// A send and a receive in one call.

#include "mpi_shim/point_to_point/transfers.hpp"

namespace missive::mpi {

void sendrecv(const buffer& sent, int destination, int send_tag, const buffer& received, int source,
              int receive_tag, const comm_object& comm, status_ref status);
void sendrecv_replace(const buffer& data, int destination, int send_tag, int source,
                      int receive_tag, const comm_object& comm, status_ref status);

[[nodiscard]] MPI_Request isendrecv(const buffer& sent, int destination, int send_tag,
                                    const buffer& received, int source, int receive_tag,
                                    const comm_object& comm);
[[nodiscard]] MPI_Request isendrecv_replace(const buffer& data, int destination, int send_tag,
                                            int source, int receive_tag, const comm_object& comm);

} // namespace missive::mpi
