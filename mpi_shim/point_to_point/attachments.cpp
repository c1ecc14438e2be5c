#include "mpi_shim/point_to_point/attachments.hpp"

namespace missive::mpi {
namespace {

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
  if (own_->is_attached())
    return *own_;
  return session_ && session_->send_room.is_attached() ? session_->send_room : process_buffer();
}

send_buffer& buffer_of(comm_object& comm) {
  return *shared_buffer_of(comm);
}

} // namespace missive::mpi
