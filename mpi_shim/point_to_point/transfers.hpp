#pragma once

// Sends and receives. The common ones are inline, so that they become part of their entry points.
// A rank is a member or `MPI_PROC_NULL`, and a source may also be `MPI_ANY_SOURCE`.

#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/datatypes/type_object.hpp"
#include "mpi_shim/point_to_point/buffered.hpp"
#include "mpi_shim/requests/completion.hpp"
#include "mpi_shim/survival/wildcards.hpp"
#include "runtime/survival/losses.hpp"

namespace missive::mpi {

[[nodiscard]] inline selector select(const comm_object& comm, int source, int tag) noexcept {
  return comm.team->from(source == MPI_ANY_SOURCE ? any_source : source, tag);
}

/// Even a transfer with nobody fails on a revoked communicator.
[[nodiscard]] inline bool is_nobody(int rank, const comm_object& comm) {
  if (rank != MPI_PROC_NULL) [[likely]]
    return false;
  if (comm.team->trouble() == errc::revoked)
    survival::give_up(errc::revoked, *comm.team);
  return true;
}

/// Makes `promise` that of a finished transfer with `MPI_PROC_NULL`.
void finish_with_nobody(request& promise) noexcept;

inline void post_receive(request& promise, const buffer& data, int source, int tag,
                         const comm_object& comm) {
  if (is_nobody(source, comm)) [[unlikely]]
    finish_with_nobody(promise);
  else
    start_receive(promise, select(comm, source, tag), data);
}

inline void finish_receive(const request& promise, status_ref status, MPI_Comm comm) {
  await_if_pending(promise);
  status.set_received(promise);
  check_outcome(promise, true, comm);
}

struct outgoing {
  buffer data;
  int destination;
  int tag;
  const comm_object& comm;

  [[nodiscard]] recipient to() const noexcept { return comm.team->to(destination, tag); }
};

/// The sends that need a request.
void send_and_wait(const outgoing& message, send_mode mode);
[[nodiscard]] MPI_Request send_with_request(const outgoing& message, send_mode mode);

/// Whether the message is gone, as a small one usually is.
[[nodiscard]] inline bool send_at_once(const outgoing& message) {
  return is_nobody(message.destination, message.comm) || try_send(message.to(), message.data);
}

inline void send(const buffer& data, int destination, int tag, const comm_object& comm) {
  const outgoing message{data, destination, tag, comm};
  if (!send_at_once(message))
    send_and_wait(message, send_mode::standard);
}

[[nodiscard]] inline MPI_Request isend(const buffer& data, int destination, int tag,
                                       const comm_object& comm) {
  const outgoing message{data, destination, tag, comm};
  if (send_at_once(message)) [[likely]]
    return abi::completed_request;
  return send_with_request(message, send_mode::standard);
}

/// `recv` into a buffer with gaps, where a type mismatch can be noticed at little cost.
void recv_scattered(buffer data, int source, int tag, const comm_object& comm, status_ref status);

inline void recv(const buffer& data, int source, int tag, const comm_object& comm,
                 status_ref status) {
  if (data.layout != nullptr) [[unlikely]]
    return recv_scattered(data, source, tag, comm, status);
  request promise;
  post_receive(promise, data, source, tag, comm);
  finish_receive(promise, status, MPI_COMM_NULL);
}

[[nodiscard]] inline MPI_Request irecv(const buffer& data, int source, int tag,
                                       const comm_object& comm) {
  if (source == MPI_ANY_SOURCE && survival::is_enabled) [[unlikely]]
    return receive_from_anyone(data, tag, comm, false);
  return make_request(request_kind::receive, handle_of(comm),
                      [&](request& promise) { post_receive(promise, data, source, tag, comm); });
}

void ssend(const buffer& data, int destination, int tag, const comm_object& comm);
void bsend(const buffer& data, int destination, int tag, comm_object& comm);
[[nodiscard]] MPI_Request issend(const buffer& data, int destination, int tag,
                                 const comm_object& comm);
[[nodiscard]] MPI_Request ibsend(const buffer& data, int destination, int tag, comm_object& comm);

enum class delivery : std::uint8_t { standard, synchronous, buffered };

[[nodiscard]] MPI_Request send_init(delivery mode, const buffer& data, int destination, int tag,
                                    comm_object& comm);
[[nodiscard]] MPI_Request recv_init(const buffer& data, int source, int tag,
                                    const comm_object& comm);

} // namespace missive::mpi
