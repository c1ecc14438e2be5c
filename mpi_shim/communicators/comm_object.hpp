#pragma once

#include "mpi_shim/errors/handlers.hpp"
#include "runtime/communicators/communicator.hpp"

#include <memory>

namespace missive::mpi {

struct attached_streams;

struct comm_object : error_scope {
  using handle_type = MPI_Comm;
  static constexpr handle_kind kind = handle_kind::comm;
  static constexpr handle_description description{"a communicator", "MPI_COMM_NULL", MPI_ERR_COMM};
  static MPI_Comm null() noexcept { return MPI_COMM_NULL; }

  comm_object(ref<communicator> made, ref<errhandler_object> inherited) noexcept
      : team(std::move(made)), peers(team->size()) {
    handler = std::move(inherited);
  }

  [[nodiscard]] bool has_peer(int rank) const noexcept {
    if (peers < 0) // Lets the compiler drop later comparisons with the special ranks.
      __builtin_unreachable();
    return static_cast<unsigned>(rank) < static_cast<unsigned>(peers);
  }
  [[nodiscard]] bool is_root(int root) const noexcept { return root == team->rank(); }

  const ref<communicator> team;
  /// How many ranks its messages can address.
  const int peers;
  /// One bit for each `mpi_assert_` hint that is true. Guarded by `lock`.
  unsigned assertions = 0;
  /// Null unless it was made with streams, or duplicates one that was.
  std::shared_ptr<const attached_streams> streams;
};

[[noreturn, gnu::cold]] void reject_rank(argument<int> rank, int peers, int error_class);

[[nodiscard]] inline int to_destination(argument<int> rank, const comm_object& comm) {
  if (!comm.has_peer(rank.value) && rank.value != MPI_PROC_NULL) [[unlikely]]
    reject_rank(rank, comm.peers, MPI_ERR_RANK);
  return rank.value;
}

[[nodiscard]] inline int to_source(argument<int> rank, const comm_object& comm) {
  if (!comm.has_peer(rank.value) && rank.value != MPI_ANY_SOURCE) [[unlikely]]
    return to_destination(rank, comm);
  return rank.value;
}

[[nodiscard]] inline int to_root(argument<int> rank, const comm_object& comm) {
  if (!comm.has_peer(rank.value)) [[unlikely]]
    reject_rank(rank, comm.peers, MPI_ERR_ROOT);
  return rank.value;
}

[[nodiscard]] inline int to_tag(argument<int> tag) {
  return static_cast<int>(to_length(tag, MPI_ERR_TAG));
}

/// Gives the runtime's wildcard for MPI's.
[[nodiscard]] inline int to_wanted_tag(argument<int> tag, const comm_object& comm) {
  if (tag.value >= 0 || tag.value != MPI_ANY_TAG) [[likely]]
    return to_tag(tag);
  if (comm.team->identity().sharded_by_tag) [[unlikely]]
    reject(MPI_ERR_TAG, "{} is MPI_ANY_TAG, but comm was created with mpi_assert_no_any_tag",
           tag.name);
  return any_tag;
}

} // namespace missive::mpi
