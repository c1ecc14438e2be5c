#pragma once

#include "runtime/startup/job.hpp"

#include <string>

namespace missive {

/// Connects to the server `id`, and asks to join as `rank`.
[[nodiscard]] unique_fd greet_server(std::uint64_t id, int rank);

/// Waits for the answer to `greet_server`, and throws if it is a refusal.
[[nodiscard]] job_info await_welcome(int socket, int rank);

/// Throws if `address` is too long to publish.
void check_address(std::string_view address);

/// Joins the job of the mpiexec that started this process.
[[nodiscard]] std::unique_ptr<job> join_mpiexec_job();

/// The exit status that stands for an abort with `code`: its low byte, but never success.
[[nodiscard]] constexpr int abort_status(int code) noexcept {
  return (code & 0xff) != 0 ? code & 0xff : 1;
}

/// Writes out what the program has printed, and then why `rank` aborts.
void announce_abort(int rank, int code, std::string_view reason) noexcept;

[[nodiscard]] std::string describe_abort(int rank, int code, std::string_view reason);

} // namespace missive
