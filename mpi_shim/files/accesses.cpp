#include "mpi_shim/files/accesses.hpp"

#include "mpi_shim/errors/failure_for.hpp"
#include "mpi_shim/requests/completion.hpp"
#include "runtime/datatypes/checked.hpp"

namespace missive::mpi {
namespace {

void report_moved(const files::access& work, status_ref status) {
  status.set(MPI_ANY_SOURCE, MPI_ANY_TAG, static_cast<std::size_t>(work.memory_bytes_moved()));
}

class file_operation final : public operation {
public:
  file_operation(MPI_File file, files::access&& work, company with)
      : file_(file), work_(std::move(work)), running_(files::start(work_, with)) {
    collective = with == company::collective;
  }

  [[nodiscard]] const request& promise() const noexcept override { return running_->promise(); }

  void report(status_ref status, MPI_Comm comm) const override {
    report_moved(work_, status);
    try {
      if (work_.failure)
        std::rethrow_exception(work_.failure);
      check_outcome(promise(), false, comm);
    } catch (const std::exception& caught) {
      throw failure_for(caught, find_file_scope(file_));
    }
  }

private:
  MPI_File file_;
  files::access work_;
  collectives::operation_ptr running_;
};

/// How many bytes of the view the access asks for.
std::int64_t length_of(const files::access& work, const file_view& view) {
  const std::int64_t length = checked::multiply(
      work.memory.count, work.convert ? work.convert->element().size().file_bytes
                                      : static_cast<std::int64_t>(work.memory.type->size()));
  if (length == 0 || (view.bytes.is_empty() && work.direction == way::read))
    return 0;
  if (view.bytes.is_empty())
    reject(MPI_ERR_TYPE, "the view's filetype is empty, so it has no room for {} bytes", length);
  if (length % view.unit != 0)
    reject(MPI_ERR_TYPE, "the data has {} bytes in the file, which are not whole etypes of {}",
           length, view.unit);
  return length;
}

/// Moves the pointer on by what was asked for, and returns where it was.
std::int64_t take_place(file_object& file, file_place place, std::int64_t etypes) {
  if (place == file_place::own_pointer)
    return file.pointer.fetch_add(etypes);
  if (place == file_place::in_order)
    return file.opened->advance_shared_in_order(etypes);
  return etypes != 0 ? file.opened->advance_shared(etypes) : 0;
}

} // namespace

void file_call::operator()(file_object& file, way direction, const typed_array& data,
                           file_place place, std::int64_t offset) const {
  file.require_access(direction);
  if (place == file_place::offset || place == file_place::own_pointer)
    file.require_random_access();
  if (is_split_)
    file.require_no_split();
  const std::shared_ptr<const file_view> view = file.current_view();
  files::access work{.target = file.opened,
                     .seen = {view, &view->bytes},
                     .direction = direction,
                     .memory = data.memory,
                     .kept_type = data.memory.type,
                     .convert = view->form.converter_for(data, direction == way::write)};
  if (with_ == company::collective)
    work.hints = file.current_hints().merging;
  const std::int64_t length = length_of(work, *view);
  if (place != file_place::offset)
    offset = take_place(file, place, length != 0 ? length / view->unit : 0);
  work.positions = view->positions_at(offset, length);

  if (request_ == nullptr && !is_split_) {
    files::perform(work, with_);
    report_moved(work, status_);
    if (work.failure)
      std::rethrow_exception(work.failure);
    return;
  }
  auto started = std::make_unique<file_operation>(handle_of(file), std::move(work), with_);
  if (is_split_) {
    file.split = std::move(started);
    file.split_direction = direction;
  } else {
    *request_ = make_request(MPI_COMM_NULL, std::move(started));
  }
}

void finish_split(file_object& file, way direction, status_ref status) {
  if (!file.split || file.split_direction != direction)
    reject(MPI_ERR_IO, "no split collective {} has begun on fh",
           direction == way::read ? "read" : "write");
  const std::unique_ptr<operation> ending = std::move(file.split);
  await_operation(*ending);
  ending->report(status, MPI_COMM_NULL);
}

} // namespace missive::mpi
