#pragma once

#include "mpi_shim/errors/handlers.hpp"
#include "runtime/collectives/roots.hpp"
#include "runtime/communicators/communicator.hpp"

#include <memory>

namespace missive::mpi {

class send_buffer;
struct attached_streams;
struct session_state;

struct comm_object : error_scope {
  using handle_type = MPI_Comm;
  static constexpr handle_kind kind = handle_kind::comm;
  static constexpr handle_description description{"a communicator", "MPI_COMM_NULL", MPI_ERR_COMM};
  static MPI_Comm null() noexcept { return MPI_COMM_NULL; }

  comm_object(ref<communicator> made, ref<errhandler_object> inherited) noexcept
      : team(std::move(made)), peers(team->addressed()->size()),
        own_root(team->is_inter() ? collectives::root_here : team->rank()) {
    handler = std::move(inherited);
  }

  [[nodiscard]] bool has_peer(int rank) const noexcept {
    if (peers < 0) // Lets the compiler drop later comparisons with the special ranks.
      __builtin_unreachable();
    return static_cast<unsigned>(rank) < static_cast<unsigned>(peers);
  }
  [[nodiscard]] bool is_inter() const noexcept { return own_root == collectives::root_here; }
  /// Takes what `to_root` gave.
  [[nodiscard]] bool is_root(int root) const noexcept { return root == own_root; }

  const ref<communicator> team;
  /// How many ranks its messages can address.
  const int peers;
  /// What a collective's root is if that is this rank.
  const int own_root;
  /// One bit for each `mpi_assert_` hint that is true. Guarded by `lock`.
  unsigned assertions = 0;
  /// Null unless it was made with streams, or duplicates one that was.
  std::shared_ptr<const attached_streams> streams;
  /// Null unless buffered sends have a buffer for this communicator alone. Guarded by `lock`.
  std::shared_ptr<send_buffer> send_room;
  /// Null unless it derives from a session's group. Children inherit it.
  std::shared_ptr<session_state> session;
};

/// A new handle's object, with what it inherits from `parent`.
[[nodiscard]] comm_object& make_child(comm_object& parent, ref<communicator> team);
/// The same as a handle, which is `MPI_COMM_NULL` if `team` is null.
[[nodiscard]] MPI_Comm make_child_or_null(comm_object& parent, ref<communicator> team);

/// Says that `name` is an intercommunicator and must not be, or the other way round.
[[noreturn, gnu::cold]] void reject_comm_kind(const comm_object& comm, const char* name);

inline comm_object& require_intra(comm_object& comm, const char* name) {
  if (comm.is_inter()) [[unlikely]]
    reject_comm_kind(comm, name);
  return comm;
}

inline comm_object& require_inter(comm_object& comm, const char* name) {
  if (!comm.is_inter()) [[unlikely]]
    reject_comm_kind(comm, name);
  return comm;
}

[[nodiscard]] inline comm_object& to_intracomm(argument<MPI_Comm> handle) {
  return require_intra(to_object<comm_object>(handle), handle.name);
}

[[nodiscard]] inline comm_object& to_intercomm(argument<MPI_Comm> handle) {
  return require_inter(to_object<comm_object>(handle), handle.name);
}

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

/// Gives the runtime's values for an intercommunicator's `MPI_ROOT` and `MPI_PROC_NULL`.
[[nodiscard]] int to_special_root(argument<int> rank, const comm_object& comm);

[[nodiscard]] inline int to_root(argument<int> rank, const comm_object& comm) {
  if (!comm.has_peer(rank.value)) [[unlikely]]
    return to_special_root(rank, comm);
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
