#include "mpi_shim/requests/outcome.hpp"

#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/errors/codes.hpp"
#include "mpi_shim/requests/operation.hpp"

namespace missive::mpi {

failure failure_of(const request& finished, bool received, MPI_Comm comm) {
  const int error_class = class_of(finished.outcome);
  std::string text;
  if (finished.outcome == errc::device)
    text = finished.cause;
  else if (finished.outcome != errc::truncated)
    text = format("the operation failed: {}", describe_code(error_class));
  else if (received)
    text = format("the message from source {} with tag {} is longer than the buffer of {} bytes",
                  finished.label.source, finished.label.tag, finished.bytes);
  else
    text = "another rank sent more data than this one's counts and datatypes allow";
  return {error_class, text, find_scope<comm_object>(comm)};
}

void reject_outcome(const request& finished, bool received, MPI_Comm comm) {
  throw failure_of(finished, received, comm);
}

void operation::report(status_ref status, MPI_Comm comm) const {
  const request& finished = promise();
  if (receives)
    status.set_received(finished);
  else
    status.set_finished(finished.cancelled);
  check_outcome(finished, receives, comm);
}

void failure_list::deleter::operator()(entry_vector* entries) const noexcept {
  delete entries;
}

void failure_list::add(std::size_t position, const request& finished, bool received,
                       MPI_Comm comm) {
  add(position, failure_of(finished, received, comm));
}

void failure_list::add(std::size_t position, const failure& cause) {
  if (!entries_)
    entries_.reset(new entry_vector);
  entries_->push_back({position, cause});
}

void failure_list::raise_first() const {
  throw failure(entries_->front().cause);
}

void failure_list::raise_in_statuses(status_array statuses, std::size_t count) const {
  for (std::size_t position = 0; position < count; ++position)
    statuses[position].set_error(MPI_SUCCESS);
  for (const auto& [position, cause] : *entries_)
    statuses[position].set_error(
        attach_message(cause.code(), locate_error("a request", cause.what())));
  const auto& [position, cause] = entries_->front();
  throw failure(MPI_ERR_IN_STATUS,
                format("status {} has {}: {}", position, class_name(cause.code()), cause.what()),
                cause.scope());
}

} // namespace missive::mpi
