#include "mpi_shim/point_to_point/transfers.hpp"

#include "mpi_shim/point_to_point/attachments.hpp"

namespace missive::mpi {
namespace {

/// Needs neither its communicator nor its datatype's handle to stay alive.
class persistent_transfer : public operation {
public:
  [[nodiscard]] const request& promise() const noexcept final { return promise_; }
  void cancel() final { cancel_if_pending(promise_); }

protected:
  explicit persistent_transfer(const buffer& data) noexcept : data_(data), layout_(data.layout) {
    persistent = true;
    active = false;
    finish_with_nobody(promise_);
  }

  request promise_;
  const buffer data_;

private:
  datatype_ref layout_;
};

class persistent_send final : public persistent_transfer {
public:
  persistent_send(delivery mode, const buffer& data, std::optional<recipient> to, comm_object& comm)
      : persistent_transfer(data), to_(to), mode_(mode),
        rooms_(mode == delivery::buffered ? buffer_choice(comm) : buffer_choice()) {}

  void start() override {
    if (!to_)
      return;
    if (mode_ == delivery::buffered)
      rooms_.nearest().send(*to_, data_);
    else if (mode_ == delivery::synchronous)
      start_send(promise_, *to_, data_, send_mode::synchronous);
    else if (try_send(*to_, data_))
      finish_with_nobody(promise_);
    else
      start_send(promise_, *to_, data_);
  }

private:
  std::optional<recipient> to_;
  delivery mode_;
  buffer_choice rooms_;
};

class persistent_receive final : public persistent_transfer {
public:
  persistent_receive(const buffer& data, std::optional<selector> from) noexcept
      : persistent_transfer(data), from_(from) {
    receives = true;
  }

  void start() override {
    if (from_)
      start_receive(promise_, *from_, data_);
  }

private:
  std::optional<selector> from_;
};

} // namespace

void finish_with_nobody(request& promise) noexcept {
  promise.begin(0);
  promise.label = {0, MPI_PROC_NULL, MPI_ANY_TAG};
  promise.bytes = 0;
  promise.done.store(true, std::memory_order_relaxed);
}

void send_and_wait(const outgoing& message, send_mode mode) {
  request promise;
  start_send(promise, message.to(), message.data, mode);
  await_if_pending(promise);
  check_outcome(promise, false, MPI_COMM_NULL);
}

MPI_Request send_with_request(const outgoing& message, send_mode mode) {
  return make_request(request_kind::send, handle_of(message.comm), [&](request& promise) {
    start_send(promise, message.to(), message.data, mode);
  });
}

void recv_scattered(buffer data, int source, int tag, const comm_object& comm, status_ref status) {
  const datatype_ref type(data.layout);
  request promise;
  post_receive(promise, data, source, tag, comm);
  finish_receive(promise, status, MPI_COMM_NULL);
  if (promise.bytes < data.bytes && !type->elements_in(promise.bytes))
    reject(MPI_ERR_TYPE,
           "the message from source {} with tag {} has {} bytes, which end inside a basic element "
           "of datatype: it was sent with another type",
           promise.label.source, promise.label.tag, promise.bytes);
}

void ssend(const buffer& data, int destination, int tag, const comm_object& comm) {
  if (!is_nobody(destination, comm))
    send_and_wait({data, destination, tag, comm}, send_mode::synchronous);
}

void bsend(const buffer& data, int destination, int tag, comm_object& comm) {
  if (!is_nobody(destination, comm))
    nearest_buffer(comm).send(comm.team->to(destination, tag), data);
}

MPI_Request issend(const buffer& data, int destination, int tag, const comm_object& comm) {
  if (is_nobody(destination, comm))
    return abi::completed_request;
  return send_with_request({data, destination, tag, comm}, send_mode::synchronous);
}

MPI_Request ibsend(const buffer& data, int destination, int tag, comm_object& comm) {
  bsend(data, destination, tag, comm);
  return abi::completed_request;
}

MPI_Request send_init(delivery mode, const buffer& data, int destination, int tag,
                      comm_object& comm) {
  std::optional<recipient> to;
  if (destination != MPI_PROC_NULL)
    to = comm.team->to(destination, tag);
  return make_request(handle_of(comm), std::make_unique<persistent_send>(mode, data, to, comm));
}

MPI_Request recv_init(const buffer& data, int source, int tag, const comm_object& comm) {
  if (source == MPI_ANY_SOURCE && survival::is_enabled)
    return receive_from_anyone(data, tag, comm, true);
  std::optional<selector> from;
  if (source != MPI_PROC_NULL)
    from = select(comm, source, tag);
  return make_request(handle_of(comm), std::make_unique<persistent_receive>(data, from));
}

} // namespace missive::mpi
