#pragma once

// The calls that attach buffers for buffered sends, and which of them a send uses.

#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/sessions/sessions.hpp"

namespace missive::mpi {

/// The buffers that sends on a communicator may use. It may outlive the communicator.
class buffer_choice {
public:
  buffer_choice() noexcept = default;
  explicit buffer_choice(comm_object& comm);

  /// The communicator's if one is attached, else its session's, else the process's.
  [[nodiscard]] send_buffer& nearest() const;

private:
  std::shared_ptr<send_buffer> own_;
  std::shared_ptr<session_state> session_;
};

/// The same as `buffer_choice::nearest`, usually with no locked instruction.
[[nodiscard]] send_buffer& nearest_buffer(comm_object& comm);

[[nodiscard]] send_buffer& buffer_of(comm_object& comm);
[[nodiscard]] inline send_buffer& buffer_of(session_object& session) {
  return session.state->send_room;
}

inline void attach_buffer(send_buffer& room, void* address, std::int64_t size) {
  room.attach(address, size);
}

[[nodiscard]] inline std::int64_t detach_buffer(send_buffer& room, void*& address) {
  return room.detach(address);
}

inline void flush_buffer(send_buffer& room) {
  room.flush();
}

[[nodiscard]] inline MPI_Request iflush_buffer(send_buffer& room) {
  return room.iflush(MPI_COMM_NULL);
}

[[nodiscard]] inline MPI_Request comm_iflush_buffer(comm_object& comm) {
  return buffer_of(comm).iflush(handle_of(comm));
}

} // namespace missive::mpi
