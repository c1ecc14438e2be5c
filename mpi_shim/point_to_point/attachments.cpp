#include "mpi_shim/point_to_point/attachments.hpp"

namespace missive::mpi {
namespace {

constinit std::atomic<bool> any_comm_has_buffer = false;

send_buffer& choose(send_buffer* own, session_state* session) {
  if (own != nullptr && own->is_attached())
    return *own;
  const bool session_has_one = session != nullptr && session->send_room.is_attached();
  return session_has_one ? session->send_room : process_buffer();
}

const std::shared_ptr<send_buffer>& shared_buffer_of(comm_object& comm) {
  const std::lock_guard guard(comm.lock);
  if (!comm.send_room)
    comm.send_room = std::make_shared<send_buffer>();
  return comm.send_room;
}

} // namespace

buffer_choice::buffer_choice(comm_object& comm)
    : own_(shared_buffer_of(comm)), session_(comm.session) {}

send_buffer& buffer_choice::nearest() const {
  return choose(own_.get(), session_.get());
}

send_buffer& nearest_buffer(comm_object& comm) {
  send_buffer* const own = any_comm_has_buffer.load() ? shared_buffer_of(comm).get() : nullptr;
  return choose(own, comm.session.get());
}

send_buffer& buffer_of(comm_object& comm) {
  any_comm_has_buffer.store(true);
  return *shared_buffer_of(comm);
}

} // namespace missive::mpi
