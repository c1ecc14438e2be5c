#include "base/error.hpp"

#include <cerrno>
#include <cstdlib>
#include <exception>
#include <system_error>

namespace missive {

void fail_with_errno(std::string_view action) {
  const int number = errno;
  fail(number == ENOMEM ? errc::out_of_memory : errc::system, "cannot {}: {}", action,
       std::generic_category().message(number));
}

void prepare_to_throw() noexcept {
  [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
}

void die(std::string_view message) noexcept {
  log_line(message);
  std::_Exit(EXIT_FAILURE);
}

} // namespace missive
