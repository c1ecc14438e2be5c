#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace missive {

[[nodiscard]] std::string format_erased(fmt::string_view pattern, fmt::format_args arguments);

/// `fmt::format`, with fmt's implementation compiled once instead of in every file.
template <class... Args>
[[nodiscard]] std::string format(fmt::format_string<Args...> pattern, Args&&... arguments) {
  return format_erased(pattern, fmt::make_format_args(arguments...));
}

/// Writes `missive: <message>` to standard error in one piece, so that ranks don't interleave.
void log_line(std::string_view message) noexcept;

} // namespace missive
