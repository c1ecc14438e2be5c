#include "mpi_shim/point_to_point/exchanges.hpp"

namespace missive::mpi {
namespace {

/// The arguments of an exchange. It replaces if its two buffers are one object.
struct exchange_call {
  const buffer& outgoing;
  int destination;
  int send_tag;
  const buffer& incoming;
  int source;
  int receive_tag;
  const comm_object& comm;

  /// After this, only the receive is left, which is the usual case for small messages.
  [[nodiscard]] bool send_at_once() const {
    return destination == MPI_PROC_NULL || try_send(comm.team->to(destination, send_tag), outgoing);
  }
};

class exchange final : public operation {
public:
  explicit exchange(const exchange_call& call) {
    receives = true;
    const bool replaces = &call.outgoing == &call.incoming;
    if (replaces)
      copy_ = packed_copy(call.outgoing);
    post_receive(receive_, call.incoming, call.source, call.receive_tag, call.comm);
    try {
      start_send(send_, call.comm.team->to(call.destination, call.send_tag),
                 replaces ? copy_.data() : call.outgoing);
    } catch (...) {
      cancel_if_pending(receive_);
      await_if_pending(receive_);
      throw;
    }
  }

  [[nodiscard]] bool is_done() const noexcept override {
    return send_.is_done() && receive_.is_done();
  }

  [[nodiscard]] const request& promise() const noexcept override {
    return send_.outcome != errc::ok ? send_ : receive_;
  }

  [[nodiscard]] shard_set shards() const noexcept override {
    return send_.shards() | receive_.shards();
  }

  void cancel() override { cancel_if_pending(receive_); }

private:
  request send_;
  request receive_;
  packed_copy copy_;
};

void run(const exchange_call& call, status_ref status) {
  if (call.send_at_once()) {
    recv(call.incoming, call.source, call.receive_tag, call.comm, status);
    return;
  }
  const exchange both(call);
  await_operation(both);
  finish_receive(both.promise(), status, MPI_COMM_NULL);
}

MPI_Request begin(const exchange_call& call) {
  if (call.send_at_once())
    return irecv(call.incoming, call.source, call.receive_tag, call.comm);
  return make_request(handle_of(call.comm), std::make_unique<exchange>(call));
}

} // namespace

void sendrecv(const buffer& outgoing, int destination, int send_tag, const buffer& incoming,
              int source, int receive_tag, const comm_object& comm, status_ref status) {
  run({outgoing, destination, send_tag, incoming, source, receive_tag, comm}, status);
}

void sendrecv_replace(const buffer& data, int destination, int send_tag, int source,
                      int receive_tag, const comm_object& comm, status_ref status) {
  sendrecv(data, destination, send_tag, data, source, receive_tag, comm, status);
}

MPI_Request isendrecv(const buffer& outgoing, int destination, int send_tag, const buffer& incoming,
                      int source, int receive_tag, const comm_object& comm) {
  return begin({outgoing, destination, send_tag, incoming, source, receive_tag, comm});
}

MPI_Request isendrecv_replace(const buffer& data, int destination, int send_tag, int source,
                              int receive_tag, const comm_object& comm) {
  return isendrecv(data, destination, send_tag, data, source, receive_tag, comm);
}

} // namespace missive::mpi
