#include "mpi_shim/point_to_point/exchanges.hpp"

namespace missive::mpi {
namespace {

struct incoming {
  const buffer& data;
  int source;
  int tag;
};

class exchange final : public operation {
public:
  exchange(const outgoing& out, const incoming& in, bool replaces) {
    receives = true;
    if (replaces)
      copy_ = packed_copy(out.data);
    post_receive(receive_, in.data, in.source, in.tag, out.comm);
    try {
      start_send(send_, out.to(), replaces ? copy_.data() : out.data);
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

} // namespace

// A small message leaves at once, and then only a plain receive remains.

void sendrecv(const buffer& sent, int destination, int send_tag, const buffer& received, int source,
              int receive_tag, const comm_object& comm, status_ref status) {
  const outgoing out{sent, destination, send_tag, comm};
  if (send_at_once(out)) {
    recv(received, source, receive_tag, comm, status);
    return;
  }
  const exchange both(out, {received, source, receive_tag}, &sent == &received);
  await_operation(both);
  finish_receive(both.promise(), status, MPI_COMM_NULL);
}

MPI_Request isendrecv(const buffer& sent, int destination, int send_tag, const buffer& received,
                      int source, int receive_tag, const comm_object& comm) {
  const outgoing out{sent, destination, send_tag, comm};
  if (send_at_once(out))
    return irecv(received, source, receive_tag, comm);
  return make_request(
      handle_of(comm),
      std::make_unique<exchange>(out, incoming{received, source, receive_tag}, &sent == &received));
}

void sendrecv_replace(const buffer& data, int destination, int send_tag, int source,
                      int receive_tag, const comm_object& comm, status_ref status) {
  sendrecv(data, destination, send_tag, data, source, receive_tag, comm, status);
}

MPI_Request isendrecv_replace(const buffer& data, int destination, int send_tag, int source,
                              int receive_tag, const comm_object& comm) {
  return isendrecv(data, destination, send_tag, data, source, receive_tag, comm);
}

} // namespace missive::mpi
