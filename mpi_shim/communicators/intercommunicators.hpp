#pragma once

#include "mpi_shim/communicators/communicators.hpp"

namespace missive::mpi {

[[nodiscard]] inline int comm_remote_size(const comm_object& comm) {
  return comm.peers;
}
[[nodiscard]] MPI_Group comm_remote_group(const comm_object& comm);

[[nodiscard]] MPI_Comm intercomm_create(comm_object& local, argument<int> local_leader,
                                        argument<MPI_Comm> bridge, argument<int> remote_leader,
                                        int tag);
[[nodiscard]] MPI_Comm
intercomm_create_from_groups(const group_object& local, argument<int> local_leader,
                             argument<MPI_Group> remote, argument<int> remote_leader,
                             std::string_view label, hints wishes, errhandler_object& handler);
[[nodiscard]] MPI_Comm intercomm_merge(comm_object& both, int high);

} // namespace missive::mpi
