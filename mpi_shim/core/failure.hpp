#pragma once

#include "base/text.hpp"

#include <stdexcept>
#include <string>

namespace missive::mpi {

struct error_scope;

/// What a check or a body throws. The entry point adds the call and the rank, and raises it.
class failure : public std::runtime_error {
public:
  /// `code` is an error class, or whatever a user's callback returned. With a `scope`, that
  /// object's handler takes the error instead of the handler of the call's argument.
  failure(int code, const std::string& message, error_scope* scope = nullptr)
      : std::runtime_error(message), code_(code), scope_(scope) {}

  [[nodiscard]] int code() const noexcept { return code_; }
  [[nodiscard]] error_scope* scope() const noexcept { return scope_; }

private:
  int code_;
  error_scope* scope_;
};

[[noreturn, gnu::cold]] void throw_failure(int code, fmt::string_view pattern,
                                           fmt::format_args arguments);

/// Takes its arguments by value, so that a caller's hot path can keep them in registers.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void reject(int code, fmt::format_string<Args...> pattern,
                                                   Args... arguments) {
  throw_failure(code, pattern, fmt::make_format_args(arguments...));
}

} // namespace missive::mpi
