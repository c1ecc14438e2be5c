#include "mpi_shim/windows/accesses.hpp"

#include "mpi_shim/requests/outcome.hpp"
#include "mpi_shim/requests/request_table.hpp"

namespace missive::mpi {
namespace {

/// Data moves as in a message, so where it goes may be longer than where it comes from.
void check_and_trim(access& what, bool has_result) {
  const std::size_t target = what.target.shape.bytes;
  if (what.kind != access_kind::swap && what.operand.bytes > target) [[unlikely]]
    reject(MPI_ERR_TRUNCATE, "the origin has {} bytes, but the target takes only {}",
           what.operand.bytes, target);
  if (has_result && what.result.bytes < target) [[unlikely]]
    reject(MPI_ERR_TRUNCATE, "the target has {} bytes, but the buffer for them takes only {}",
           target, what.result.bytes);
  if (what.target.displacement < 0) [[unlikely]]
    reject(MPI_ERR_DISP, "target_disp is {}, which is negative", what.target.displacement);
  if (has_result)
    what.result.bytes = target;
  else
    what.target.shape.bytes = what.operand.bytes;
}

class window_operation final : public operation {
public:
  explicit window_operation(MPI_Win win) noexcept : win_(win) {}

  [[nodiscard]] const request& promise() const noexcept override { return finished; }

  void report(status_ref status, MPI_Comm /*comm*/) const override {
    status.set_finished();
    if (finished.outcome == errc::ok)
      return;
    const std::string text = finished.outcome == errc::outside_window
                                 ? "the access reaches memory that its target has not attached"
                                 : failure_of(finished, false, MPI_COMM_NULL).what();
    throw failure(class_of(finished.outcome), text, find_scope<window_object>(win_));
  }

  request finished;

private:
  MPI_Win win_;
};

} // namespace

void start_access(window_object& win, access&& what, bool has_result) {
  check_and_trim(what, has_result);
  win.core->perform(what, nullptr);
}

MPI_Request start_request(window_object& win, access&& what, bool has_result) {
  check_and_trim(what, has_result);
  auto work = std::make_unique<window_operation>(handle_of(win));
  win.core->perform(what, &work->finished);
  if (work->is_done() && work->finished.outcome == errc::ok)
    return abi::completed_request;
  return make_request(MPI_COMM_NULL, std::move(work));
}

} // namespace missive::mpi
