#include "mpi_shim/files/error_classes.hpp"

#include "runtime/files/conversion.hpp"
#include "runtime/files/file.hpp"

#include <mpi.h>

#include <cerrno>

namespace missive::mpi {
namespace {

int class_of_errno(int number) noexcept {
  switch (number) {
  case ENOENT:
    return MPI_ERR_NO_SUCH_FILE;
  case EEXIST:
    return MPI_ERR_FILE_EXISTS;
  case ENAMETOOLONG:
  case ENOTDIR:
  case EISDIR:
  case ELOOP:
    return MPI_ERR_BAD_FILE;
  case EACCES:
  case EPERM:
    return MPI_ERR_ACCESS;
  case EROFS:
    return MPI_ERR_READ_ONLY;
  case ENOSPC:
  case EFBIG:
    return MPI_ERR_NO_SPACE;
  case EDQUOT:
    return MPI_ERR_QUOTA;
  case EBUSY:
  case ETXTBSY:
    return MPI_ERR_FILE_IN_USE;
  case ENOMEM:
    return MPI_ERR_NO_MEM;
  case EFAULT:
    return MPI_ERR_BUFFER;
  case ESPIPE:
  case ENOSYS:
  case EOPNOTSUPP:
    return MPI_ERR_UNSUPPORTED_OPERATION;
  default:
    return MPI_ERR_IO;
  }
}

} // namespace

std::optional<int> class_of_file_error(const error& thrown) noexcept {
  if (const auto* const refused = dynamic_cast<const files::io_error*>(&thrown))
    return class_of_errno(refused->number());
  if (dynamic_cast<const files::mismatch_error*>(&thrown) != nullptr)
    return MPI_ERR_NOT_SAME;
  if (dynamic_cast<const files::conversion_error*>(&thrown) != nullptr)
    return MPI_ERR_CONVERSION;
  return std::nullopt;
}

} // namespace missive::mpi
