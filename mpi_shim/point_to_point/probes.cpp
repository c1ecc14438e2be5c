#include "mpi_shim/point_to_point/probes.hpp"

namespace missive::mpi {
namespace {

MPI_Message make_message(const comm_object& comm, arrival* claimed) {
  request_object& made = request_table::take();
  made.kind = request_kind::message;
  made.comm = handle_of(comm);
  made.claimed = claimed;
  return abi::to_handle<MPI_Message>(abi::to_bits(request_table::publish(made)));
}

/// Claims what it finds if there is a `message` to put it in.
bool look_for(int source, int tag, const comm_object& comm, bool blocks, MPI_Message* message,
              status_ref status) {
  if (is_nobody(source, comm)) {
    status.set_from_nobody();
    if (message != nullptr)
      *message = MPI_MESSAGE_NO_PROC;
    return true;
  }
  const selector from = select(comm, source, tag);
  const probe_mode mode = message != nullptr ? probe_mode::claim : probe_mode::peek;
  const std::optional<probed_message> found =
      blocks ? missive::probe(*process.actor, from, mode) : try_probe(*process.actor, from, mode);
  if (found)
    status.set(found->label.source, found->label.tag, found->bytes);
  if (message != nullptr)
    *message = found ? make_message(comm, found->claimed) : MPI_MESSAGE_NULL;
  return found.has_value();
}

} // namespace

void probe(int source, int tag, const comm_object& comm, status_ref status) {
  look_for(source, tag, comm, true, nullptr, status);
}

bool iprobe(int source, int tag, const comm_object& comm, status_ref status) {
  return look_for(source, tag, comm, false, nullptr, status);
}

MPI_Message mprobe(int source, int tag, const comm_object& comm, status_ref status) {
  MPI_Message message = MPI_MESSAGE_NULL;
  look_for(source, tag, comm, true, &message, status);
  return message;
}

bool improbe(int source, int tag, const comm_object& comm, MPI_Message& message,
             status_ref status) {
  return look_for(source, tag, comm, false, &message, status);
}

MPI_Request imrecv(const buffer& data, MPI_Message& message) {
  if (message == MPI_MESSAGE_NO_PROC) {
    message = MPI_MESSAGE_NULL;
    return make_request(request_kind::receive, MPI_COMM_NULL, finish_with_nobody);
  }
  request_object* const object = request_table::find(message);
  if (object == nullptr || object->kind != request_kind::message)
    reject_handle({abi::to_bits(message), "message"}, message == MPI_MESSAGE_NULL,
                  {"a message", "MPI_MESSAGE_NULL", MPI_ERR_REQUEST});
  start_receive(object->promise, *object->claimed, data);
  object->kind = request_kind::receive;
  message = MPI_MESSAGE_NULL;
  request_table::withdraw(*object);
  return request_table::publish(*object);
}

void mrecv(const buffer& data, MPI_Message& message, status_ref status) {
  MPI_Request handle = imrecv(data, message);
  wait(handle, status);
}

} // namespace missive::mpi
