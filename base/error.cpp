#include "base/error.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace missive {

void fail_with_errno(std::string_view action) {
  const int number = errno;
  fail(number == ENOMEM ? errc::out_of_memory : errc::system, "cannot {}: {}", action,
       std::generic_category().message(number));
}

void die(std::string_view message) noexcept {
  log_line(message);
  std::_Exit(EXIT_FAILURE);
}

} // namespace missive
