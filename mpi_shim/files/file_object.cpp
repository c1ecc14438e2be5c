#include "mpi_shim/files/file_object.hpp"

namespace missive::mpi {
namespace {

struct null_file : error_scope {
  null_file() {
    bits = abi::to_bits(MPI_FILE_NULL);
    family = handle_kind::file;
    handler = &to_object<errhandler_object>({MPI_ERRORS_RETURN, "errhandler"});
  }
};

} // namespace

file_view::file_view(std::int64_t displacement, ref<type_definition> elementary,
                     ref<type_definition> tile, const representation& stored)
    : etype(std::move(elementary)), filetype(std::move(tile)), form(stored),
      unit(static_cast<std::int64_t>(form.layout_of(*etype)->size())),
      bytes(displacement, form.layout_of(*filetype)) {}

files::range file_view::positions_at(std::int64_t offset, std::int64_t length) const {
  if (length == 0)
    return {};
  files::range positions;
  if (offset < 0 || __builtin_mul_overflow(offset, unit, &positions.first) ||
      __builtin_add_overflow(positions.first, length, &positions.end) ||
      !bytes.reaches(positions.end - 1))
    reject(MPI_ERR_ARG, "{} bytes at offset {} are beyond the largest possible file", length,
           offset);
  return positions;
}

std::int64_t file_view::byte_offset(std::int64_t offset) const {
  return bytes.is_empty() ? bytes.displacement() : bytes.offset_of(positions_at(offset, 1).first);
}

void file_object::require_access(files::way direction) const {
  if (direction == files::way::write && (amode & MPI_MODE_RDONLY) != 0)
    reject(MPI_ERR_READ_ONLY, "\"{}\" was opened with MPI_MODE_RDONLY", opened->disk().path());
  if (direction == files::way::read && (amode & MPI_MODE_WRONLY) != 0)
    reject(MPI_ERR_ACCESS, "\"{}\" was opened with MPI_MODE_WRONLY", opened->disk().path());
}

void file_object::require_random_access() const {
  if ((amode & MPI_MODE_SEQUENTIAL) != 0)
    reject(MPI_ERR_UNSUPPORTED_OPERATION, "\"{}\" was opened with MPI_MODE_SEQUENTIAL",
           opened->disk().path());
}

void file_object::require_no_split() const {
  if (split)
    reject(MPI_ERR_IO, "a split collective is under way on fh; call its _end first");
}

error_scope& null_file_scope() noexcept {
  return process_wide<null_file>();
}

error_scope* find_file_scope(MPI_File handle) noexcept {
  error_scope* const found = find_scope<file_object>(handle);
  return found != nullptr ? found : &null_file_scope();
}

error_scope* find_file_scope(const MPI_File* handle) noexcept {
  return find_file_scope(handle != nullptr ? *handle : MPI_FILE_NULL);
}

error_scope& to_file_scope(argument<MPI_File> handle) {
  return handle.value != MPI_FILE_NULL ? to_object<file_object>(handle) : null_file_scope();
}

} // namespace missive::mpi
