#pragma once

#include "runtime/startup/job.hpp"

#include <string>

namespace missive {

/// Connects to the server `id`, and asks to join as `rank`.
[[nodiscard]] unique_fd greet_server(std::uint64_t id, int rank);

/// Puts together the answer to `greet_server`.
class welcome_reader {
public:
  explicit welcome_reader(int rank) noexcept { info_.rank = rank; }

  /// Waits for the next packet, and throws if it is a refusal.
  void read(int socket);

  [[nodiscard]] bool is_done() const noexcept { return static_cast<bool>(info_.host_memory); }
  [[nodiscard]] job_info take() noexcept { return std::move(info_); }

private:
  std::string layout_;
  job_info info_;
};

/// Waits for the whole answer to `greet_server`, and throws if it is a refusal.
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
