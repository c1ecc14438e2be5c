#pragma once

#include "base/text.hpp"

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace missive {

/// Why an operation failed, independent of any programming interface.
enum class errc : std::uint8_t {
  ok,
  invalid_argument,
  invalid_datatype,
  invalid_operation,
  invalid_rank,
  /// A message was longer than the buffer that received it.
  truncated,
  /// A size doesn't fit in 64 bits.
  too_large,
  out_of_memory,
  peer_failed,
  /// The operating system or the launcher refused something.
  system,
  /// The CUDA driver failed, in this rank or in the one that sent the message.
  device,
  /// A one-sided access lies outside its target's window.
  outside_window,
  /// A one-sided call doesn't suit the epochs that are open.
  wrong_epoch,
  /// A rank that the operation needs has died, in a job that outlives its ranks.
  rank_failed,
  /// The communicator has been revoked.
  revoked,
};

/// What calls throw. A failure that shows later travels as an `errc` on its request.
class error : public std::runtime_error {
public:
  error(errc code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] errc code() const noexcept { return code_; }

private:
  errc code_;
};

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(errc code, fmt::format_string<Args...> pattern,
                                                 Args&&... arguments) {
  throw error(code, format_erased(pattern, fmt::make_format_args(arguments...)));
}

/// Throws "cannot <action>: <the text of errno>".
[[noreturn, gnu::cold]] void fail_with_errno(std::string_view action);

/// A thread's first exception allocates, if an auditor or `dlopen` loaded the C++ library, and the
/// C library aborts if that fails. So a thread that may have to report a lack of memory calls this.
void prepare_to_throw() noexcept;

/// Ends the process, for a failure that no caller is there to receive.
[[noreturn, gnu::cold]] void die(std::string_view message) noexcept;

} // namespace missive
