#define FMT_HEADER_ONLY
#include "base/text.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace missive {

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

void log_line(std::string_view message) noexcept {
  std::fprintf(stderr, "missive: %.*s\n", static_cast<int>(message.size()), message.data());
}

} // namespace missive
