#include "mpi_shim/communicators/comm_object.hpp"

namespace missive::mpi {

comm_object& make_child(comm_object& parent, ref<communicator> team) {
  comm_object& child = handle_table<comm_object>::create(std::move(team), parent.current_handler());
  child.session = parent.session;
  return child;
}

MPI_Comm make_child_or_null(comm_object& parent, ref<communicator> team) {
  return team ? handle_of(make_child(parent, std::move(team))) : MPI_COMM_NULL;
}

void reject_comm_kind(const comm_object& comm, const char* name) {
  if (comm.is_inter())
    reject(MPI_ERR_COMM, "{} is an intercommunicator, but this call needs a single group", name);
  reject(MPI_ERR_COMM, "{} is not an intercommunicator", name);
}

void reject_rank(argument<int> rank, int peers, int error_class) {
  reject(error_class, "{} is {}, but the communicator's ranks go from 0 to {}", rank.name,
         rank.value, peers - 1);
}

int to_special_root(argument<int> rank, const comm_object& comm) {
  if (!comm.is_inter() || (rank.value != MPI_ROOT && rank.value != MPI_PROC_NULL))
    reject_rank(rank, comm.peers, MPI_ERR_ROOT);
  return rank.value == MPI_ROOT ? collectives::root_here : collectives::root_beside;
}

} // namespace missive::mpi
