#include "mpi_shim/core/arguments.hpp"

#include <cstring>
#include <utility>

namespace missive::mpi {

void throw_failure(int code, fmt::string_view pattern, fmt::format_args arguments) {
  throw failure(code, format_erased(pattern, arguments));
}

void reject_null(const char* name) {
  reject(MPI_ERR_ARG, "{} is a null pointer", name);
}

void reject_negative(integer_argument number, int error_class) {
  reject(error_class, "{} is {}, but must not be negative", number.name, number.value);
}

void reject_negative_element(integer_argument number, std::size_t index) {
  reject(MPI_ERR_COUNT, "{}[{}] is {}, but must not be negative", number.name, index, number.value);
}

// The caller's type may be `long long` where ours is `long`, so wide values go through memcpy.
std::int64_t integer_ref::get() const noexcept {
  if (!wide_)
    return *static_cast<const int*>(target_);
  std::int64_t value = 0;
  std::memcpy(&value, target_, sizeof value);
  return value;
}

integer_ref& integer_ref::operator=(std::int64_t value) noexcept {
  if (wide_)
    std::memcpy(target_, &value, sizeof value);
  else
    *static_cast<int*>(target_) =
        std::in_range<int>(value) ? static_cast<int>(value) : MPI_UNDEFINED;
  return *this;
}

int text_buffer::write(std::string_view text) const noexcept {
  if (capacity <= 0)
    return 0;
  const std::size_t length = text.copy(data, static_cast<std::size_t>(capacity) - 1);
  data[length] = '\0';
  return static_cast<int>(length);
}

} // namespace missive::mpi
