#pragma once

#include "mpi_shim/errors/first_handler.hpp"
#include "mpi_shim/info/info.hpp"
#include "mpi_shim/point_to_point/buffered.hpp"
#include "runtime/communicators/group.hpp"

namespace missive::mpi {

/// What a session shares with the groups and communicators that derive from it.
struct session_state {
  int thread_level = MPI_THREAD_SINGLE;
  info_entry memory_kinds;
  send_buffer send_room;
};

/// `session` is null in the World model.
[[nodiscard]] info_entry memory_kinds_in(const session_state* session);

struct session_object : error_scope {
  using handle_type = MPI_Session;
  static constexpr handle_kind kind = handle_kind::session;
  static constexpr handle_description description{"a session", "MPI_SESSION_NULL", MPI_ERR_SESSION};
  static MPI_Session null() noexcept { return MPI_SESSION_NULL; }

  session_object(std::shared_ptr<session_state> made, errhandler_object& first) noexcept
      : state(std::move(made)) {
    handler = &first;
  }

  const std::shared_ptr<session_state> state;
};

/// Null if there is none of that name.
[[nodiscard]] group_ref find_process_set(std::string_view name);

[[nodiscard]] MPI_Session session_init(hints wishes, errhandler_object& handler);
void session_finalize(const owned<session_object>& session);
[[nodiscard]] MPI_Info session_get_info(const session_object& session);

[[nodiscard]] int session_get_num_psets(const session_object& session, hints wishes);
void session_get_nth_pset(const session_object& session, hints wishes, int position, int& capacity,
                          char* name);
[[nodiscard]] MPI_Info session_get_pset_info(const session_object& session, std::string_view name);
[[nodiscard]] MPI_Group group_from_session_pset(const session_object& session,
                                                std::string_view name);

} // namespace missive::mpi
