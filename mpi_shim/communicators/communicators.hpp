#pragma once

#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/info/info.hpp"

namespace missive::mpi {

struct group_object;

void open_predefined_communicators(instance& runtime);

[[nodiscard]] inline int comm_size(const comm_object& comm) {
  return comm.team->size();
}
[[nodiscard]] inline int comm_rank(const comm_object& comm) {
  return comm.team->rank();
}
[[nodiscard]] inline bool comm_test_inter(const comm_object& comm) {
  return comm.is_inter();
}
[[nodiscard]] MPI_Group comm_group(const comm_object& comm);
[[nodiscard]] int comm_compare(const comm_object& first, const comm_object& second);
/// Knows the predefined attributes too.
[[nodiscard]] bool comm_get_attr(comm_object& comm, argument<int> keyval, void*& value);
void comm_set_name(comm_object& comm, std::string_view name);
void comm_set_info(comm_object& comm, hints wishes);
[[nodiscard]] MPI_Info comm_get_info(comm_object& comm);

/// All members of a new communicator call it, whatever their hints.
[[nodiscard]] MPI_Comm finish_with_hints(comm_object& fresh, hints wishes);
/// The same for one that comes from a group instead of a parent.
[[nodiscard]] MPI_Comm finish_from_group(ref<communicator> team, const group_object& origin,
                                         hints wishes, errhandler_object& handler);
/// This process's communicator of `members`, which all of them make with the same `label`.
[[nodiscard]] ref<communicator> form_team(const group_object& members, std::string_view label);

[[nodiscard]] MPI_Comm comm_dup(comm_object& parent);
[[nodiscard]] MPI_Comm comm_dup_with_info(comm_object& parent, hints wishes);
[[nodiscard]] MPI_Request comm_idup(comm_object& parent, MPI_Comm& made);
[[nodiscard]] MPI_Request comm_idup_with_info(comm_object& parent, hints wishes, MPI_Comm& made);
[[nodiscard]] MPI_Comm comm_create(comm_object& parent, const group_object& members);
[[nodiscard]] MPI_Comm comm_create_group(comm_object& parent, const group_object& members, int tag);
[[nodiscard]] MPI_Comm comm_split(comm_object& parent, int colour, int key);
[[nodiscard]] MPI_Comm comm_create_from_group(const group_object& members, std::string_view label,
                                              hints wishes, errhandler_object& handler);
void comm_free(const owned<comm_object>& comm);

} // namespace missive::mpi
