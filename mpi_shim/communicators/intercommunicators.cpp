#include "mpi_shim/communicators/intercommunicators.hpp"

#include "mpi_shim/communicators/groups.hpp"
#include "runtime/communicators/intercommunicators.hpp"

#include <exception>

namespace missive::mpi {
namespace {

int to_member(argument<int> rank, const group& members) {
  if (rank.value < 0 || rank.value >= members.size())
    reject(MPI_ERR_RANK, "{} is {}, but the group's ranks go from 0 to {}", rank.name, rank.value,
           members.size() - 1);
  return rank.value;
}

int to_remote_leader(argument<int> rank, const group& candidates, const group& local) {
  if (local.rank_of(candidates.peer(to_member(rank, candidates))))
    reject(MPI_ERR_RANK, "{} is {}, which is a member of the local group", rank.name, rank.value);
  return rank.value;
}

/// `swap` checks the arguments that only the leader has. If it refuses them, the rest of the group
/// learns why instead of waiting.
ref<communicator> join_checked(communicator& local, int leader, const leaders_swap& swap) {
  std::exception_ptr refusal;
  try {
    return join_groups(local, leader, [&](const std::string& text) {
      try {
        return swap(text);
      } catch (const failure& caught) {
        refusal = std::current_exception();
        fail(caught.code() == MPI_ERR_RANK ? errc::invalid_rank : errc::invalid_argument,
             "at the local leader, {}", caught.what());
      }
    });
  } catch (const error&) {
    if (refusal)
      std::rethrow_exception(refusal);
    throw;
  }
}

} // namespace

MPI_Group comm_remote_group(const comm_object& comm) {
  return make_group(comm.team->addressed(), comm.session);
}

MPI_Comm intercomm_create(comm_object& local, argument<int> local_leader, argument<MPI_Comm> bridge,
                          argument<int> remote_leader, int tag) {
  const group& members = *local.team->members();
  const auto swap = [&](const std::string& text) {
    const communicator& common = *to_object<comm_object>(bridge).team;
    return swap_text(common, to_remote_leader(remote_leader, *common.addressed(), members), tag,
                     text);
  };
  return make_child_or_null(local,
                            join_checked(*local.team, to_member(local_leader, members), swap));
}

MPI_Comm intercomm_create_from_groups(const group_object& local, argument<int> local_leader,
                                      argument<MPI_Group> remote, argument<int> remote_leader,
                                      std::string_view label, hints wishes,
                                      errhandler_object& handler) {
  if (group_size(local) == 0 || remote.value == MPI_GROUP_EMPTY)
    return MPI_COMM_NULL;
  const int leader = to_member(local_leader, *local.members);
  const auto swap = [&](const std::string& text) {
    const group& others = *to_object<group_object>(remote).members;
    const int partner = to_remote_leader(remote_leader, others, *local.members);
    return swap_text(*process.actor, others.peer(partner), label, text);
  };
  return finish_from_group(join_checked(*form_team(local, label), leader, swap), local, wishes,
                           handler);
}

MPI_Comm intercomm_merge(comm_object& both, int high) {
  return make_child_or_null(both, merge(*both.team, high != 0));
}

} // namespace missive::mpi
