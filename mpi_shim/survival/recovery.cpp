#include "mpi_shim/survival/recovery.hpp"

#include "mpi_shim/communicators/groups.hpp"
#include "mpi_shim/errors/failure_for.hpp"
#include "mpi_shim/requests/completion.hpp"
#include "mpi_shim/survival/wildcards.hpp"
#include "runtime/survival/agreement.hpp"
#include "runtime/survival/consequences.hpp"
#include "runtime/survival/losses.hpp"

#include <functional>

namespace missive::mpi {
namespace {

using survival::agreement;

MPI_Group first_dead(const comm_object& comm, std::size_t most) {
  std::vector<peer_id> dead = survival::dead_members(*comm.team);
  dead.resize(std::min(dead.size(), most));
  return make_group(make_ref<group>(std::move(dead)), comm.session);
}

std::size_t acknowledged(const comm_object& comm) {
  return survival::acknowledge(*comm.team, 0);
}

ballot vote_of(const comm_object& comm, int flag) {
  return {static_cast<unsigned>(flag), acknowledged(comm)};
}

void take_flag(const agreement& reached, int& flag) {
  flag = static_cast<int>(reached.result().bits);
  // Deaths are acknowledged in their order, which is the same everywhere.
  if (const std::uint64_t known = reached.result().least; known < reached.dead().size())
    reject(MPIX_ERR_PROC_FAILED, "rank {} of the job has died, and not all had acknowledged that",
           reached.dead()[known]);
}

/// An agreement, and what stores its results in the program's variables.
class pending_agreement final : public operation {
public:
  pending_agreement(comm_object& comm, ballot own, std::function<void(const agreement&)> conclude)
      : comm_(&comm), agreement_(*comm.team, std::move(own)), conclude_(std::move(conclude)) {
    collective = true;
  }

  [[nodiscard]] const request& promise() const noexcept override { return agreement_.promise(); }

  void report(status_ref status, MPI_Comm comm) const override {
    operation::report(status, comm);
    try {
      if (conclude_)
        std::exchange(conclude_, nullptr)(agreement_);
    } catch (const std::exception& caught) {
      failure_ = failure_for(caught, comm_.get());
    }
    if (failure_)
      throw failure(*failure_);
  }

private:
  ref<comm_object> comm_;
  agreement agreement_;
  // A program may ask for a request's status any number of times.
  mutable std::function<void(const agreement&)> conclude_;
  mutable std::optional<failure> failure_;
};

} // namespace

void comm_revoke(comm_object& comm) {
  survival::revoke(*comm.team);
}

bool comm_is_revoked(const comm_object& comm) {
  // A program may ask in a loop.
  comm.team->actor().progress(only_shard(comm.team->identity().home_shard % shard_count));
  return comm.team->trouble() == errc::revoked;
}

MPI_Group comm_get_failed(const comm_object& comm) {
  return first_dead(comm, SIZE_MAX);
}

int comm_ack_failed(comm_object& comm, std::size_t count) {
  const std::size_t total = survival::acknowledge(*comm.team, count);
  resume_wildcard_receives(comm);
  return static_cast<int>(total);
}

void comm_failure_ack(comm_object& comm) {
  comm_ack_failed(comm, SIZE_MAX);
}

MPI_Group comm_failure_get_acked(const comm_object& comm) {
  return first_dead(comm, acknowledged(comm));
}

void comm_agree(comm_object& comm, int& flag) {
  take_flag(agreement(*comm.team, vote_of(comm, flag)).wait(), flag);
}

MPI_Request comm_iagree(comm_object& comm, int& flag) {
  const auto conclude = [&flag](const agreement& reached) { take_flag(reached, flag); };
  return make_request(handle_of(comm),
                      std::make_unique<pending_agreement>(comm, vote_of(comm, flag), conclude));
}

MPI_Comm comm_shrink(comm_object& comm) {
  return make_child_or_null(comm, agreement(*comm.team, {}).wait().survivors());
}

MPI_Request comm_ishrink(comm_object& comm, MPI_Comm& shrunk) {
  const auto conclude = [&comm, &shrunk](const agreement& reached) {
    shrunk = make_child_or_null(comm, reached.survivors());
  };
  shrunk = MPI_COMM_NULL;
  return make_request(handle_of(comm),
                      std::make_unique<pending_agreement>(comm, ballot{}, conclude));
}

} // namespace missive::mpi
