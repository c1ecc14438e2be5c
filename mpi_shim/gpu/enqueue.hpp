#pragma once

// MPICH's calls that take their turn in a GPU's stream.

#include "mpi_shim/collectives/reductions.hpp"
#include "mpi_shim/point_to_point/transfers.hpp"

namespace missive::mpi {

void send_enqueue(const buffer& data, int destination, int tag, comm_object& comm);
[[nodiscard]] MPI_Request isend_enqueue(const buffer& data, int destination, int tag,
                                        comm_object& comm);
void recv_enqueue(const buffer& data, int source, int tag, comm_object& comm, status_ref status);
[[nodiscard]] MPI_Request irecv_enqueue(const buffer& data, int source, int tag, comm_object& comm);

void wait_enqueue(MPI_Request& handle, status_ref status);
void waitall_enqueue(std::span<MPI_Request> handles, status_array statuses);

void allreduce_enqueue(const address_argument& input, const address_argument& output,
                       std::int64_t count, bound_reduction& op, comm_object& comm);

} // namespace missive::mpi
