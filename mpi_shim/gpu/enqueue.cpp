#include "mpi_shim/gpu/enqueue.hpp"

#include "mpi_shim/errors/codes.hpp"
#include "mpi_shim/streams/streams.hpp"
#include "runtime/device/enqueued.hpp"
#include "runtime/device/host_array.hpp"

namespace missive::mpi {
namespace {

using point = device::enqueued::point;

cuda::stream gpu_stream_of(const comm_object& comm) {
  const stream_object* const own = first_stream_of(comm);
  if (own == nullptr || !own->gpu)
    reject(MPI_ERR_COMM, "comm has no GPU stream; make it with MPIX_Stream_comm_create, from a "
                         "stream whose info has the type cudaStream_t");
  return *own->gpu;
}

/// Its call has long returned when it ends, so a failure goes into its status. Unless the program
/// has asked for errors to be returned, and so looks there, a failure ends the job.
class enqueued_call : public device::enqueued {
public:
  void report_to(status_ref status) noexcept { status_ = status; }

protected:
  enqueued_call(shard& home, comm_object& comm, const buffer& input, const buffer& output,
                bool receives)
      : enqueued(home, gpu_stream_of(comm), input, output), receives_(receives),
        returns_errors_(handle_of(*comm.current_handler()) == MPI_ERRORS_RETURN) {}

  void end(const request& finished) override {
    if (receives_)
      status_.set_received(finished);
    else
      status_.set_finished();
    if (finished.outcome == errc::ok)
      return status_.set_error(MPI_SUCCESS);
    const failure cause = failure_of(finished, receives_, MPI_COMM_NULL);
    const std::string text = locate_error("an enqueued operation", cause.what());
    if (!returns_errors_)
      die(text);
    status_.set_error(attach_message(cause.code(), text));
  }

private:
  status_ref status_{MPI_STATUS_IGNORE};
  bool receives_;
  bool returns_errors_;
};

class enqueued_send final : public enqueued_call {
public:
  enqueued_send(const recipient& to, const buffer& data, comm_object& comm)
      : enqueued_call(*to.home, comm, data, {}, false), to_(to) {}

private:
  const request& start() override {
    start_send(promise_, to_, input());
    return promise_;
  }

  recipient to_;
  request promise_;
};

class enqueued_receive final : public enqueued_call {
public:
  enqueued_receive(const selector& from, const buffer& data, comm_object& comm)
      : enqueued_call(*from.home, comm, {}, data, true), from_(from) {}

private:
  const request& start() override {
    start_receive(promise_, from_, output());
    return promise_;
  }

  selector from_;
  request promise_;
};

/// A persistent collective takes its place in the communicator's order now, and starts later.
class enqueued_allreduce final : public enqueued_call {
public:
  enqueued_allreduce(const collectives::reduction_arguments& call, bound_reduction& op,
                     comm_object& comm)
      : enqueued_call(process.actor->shard_at(comm.team->identity().home_shard), comm,
                      make_buffer(call.input, call.count, call.op.type()),
                      make_buffer(call.output, call.count, call.op.type()), false),
        context_(std::move(op.context)), array_(call.op.type(), call.count),
        data_(make_buffer(array_.base(), call.count, call.op.type())),
        work_(collectives::make_operation(
            collectives::form::persistent, *comm.team,
            collectives::allreduce{{array_.base(), array_.base(), call.count, call.op}})) {}

private:
  const request& start() override {
    copy(data_, input());
    work_->start();
    return work_->promise();
  }

  void end(const request& finished) override {
    copy(output(), data_);
    enqueued_call::end(finished);
  }

  std::unique_ptr<user_context> context_;
  device::host_array array_;
  buffer data_;
  collectives::operation_ptr work_;
};

/// What the request of a nonblocking one names.
class enqueued_request final : public operation {
public:
  explicit enqueued_request(ref<enqueued_call> started) noexcept : call(std::move(started)) {
    finish_with_nobody(refusal_);
    refusal_.outcome = errc::device;
    refusal_.cause = "the request is from an enqueue call; complete it with MPIX_Wait_enqueue";
  }

  /// The transfer needs its end, even if the program frees the request instead.
  ~enqueued_request() override {
    try {
      if (call) {
        call->report_to(status_ref(MPI_STATUS_IGNORE));
        call->enqueue(point::end);
      }
    } catch (const std::exception& failure) {
      die(locate_error("freeing the request of an enqueued operation", failure.what()));
    }
  }

  [[nodiscard]] const request& promise() const noexcept override { return refusal_; }

  /// Null once its end is enqueued.
  ref<enqueued_call> call;

private:
  request refusal_;
};

MPI_Request enqueue_start(ref<enqueued_call> call, const comm_object& comm) {
  call->enqueue(point::start);
  return make_request(handle_of(comm), std::make_unique<enqueued_request>(std::move(call)));
}

} // namespace

void send_enqueue(const buffer& data, int destination, int tag, comm_object& comm) {
  if (!is_nobody(destination, comm))
    make_ref<enqueued_send>(comm.team->to(destination, tag), data, comm)->enqueue(point::both);
}

MPI_Request isend_enqueue(const buffer& data, int destination, int tag, comm_object& comm) {
  if (is_nobody(destination, comm))
    return abi::completed_request;
  return enqueue_start(make_ref<enqueued_send>(comm.team->to(destination, tag), data, comm), comm);
}

void recv_enqueue(const buffer& data, int source, int tag, comm_object& comm, status_ref status) {
  if (is_nobody(source, comm))
    return status.set_from_nobody();
  const auto call = make_ref<enqueued_receive>(select(comm, source, tag), data, comm);
  call->report_to(status);
  call->enqueue(point::both);
}

MPI_Request irecv_enqueue(const buffer& data, int source, int tag, comm_object& comm) {
  if (source == MPI_PROC_NULL)
    return irecv(data, source, tag, comm);
  return enqueue_start(make_ref<enqueued_receive>(select(comm, source, tag), data, comm), comm);
}

void wait_enqueue(MPI_Request& handle, status_ref status) {
  request_object* const object = request_table::find(handle);
  auto* const pending = object != nullptr && object->is_extended()
                            ? dynamic_cast<enqueued_request*>(object->extra)
                            : nullptr;
  if (pending == nullptr)
    return wait(handle, status);
  pending->call->report_to(status);
  try {
    pending->call->enqueue(point::end);
  } catch (const error& refusal) {
    throw failure(class_of(refusal.code()), refusal.what(), find_scope<comm_object>(object->comm));
  }
  pending->call = nullptr;
  request_free(handle);
}

void waitall_enqueue(std::span<MPI_Request> handles, status_array statuses) {
  for (std::size_t index = 0; index < handles.size(); ++index)
    wait_enqueue(handles[index], statuses[index]);
}

void allreduce_enqueue(const address_argument& input, const address_argument& output,
                       std::int64_t count, bound_reduction& op, comm_object& comm) {
  make_ref<enqueued_allreduce>(allreduce_arguments(input, output, count, op.op), op, comm)
      ->enqueue(point::both);
}

} // namespace missive::mpi
