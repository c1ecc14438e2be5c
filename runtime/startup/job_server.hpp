#pragma once

#include "base/unique_fd.hpp"
#include "runtime/startup/wire.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace missive {

[[nodiscard]] std::uint64_t new_job_id();

/// The memory that a host's ranks share: empty, and sealed against shrinking.
[[nodiscard]] unique_fd new_host_memory();

struct job_plan {
  /// One for each rank.
  std::vector<int> app_numbers;
  bool crowded = false;
  pid_t host_launcher = 0;
};

/// Something that a rank did: it joined (`hello`), or `leave`, `abort` or `closed`.
struct rank_event {
  int rank;
  wire::kind what;
  /// The process that joined, or the exit status of an abort.
  int number;
  std::string reason;
};

/// Admits each rank of a job once, and hands it the host's memory. It never blocks.
/// mpiexec runs one; under another launcher, rank 0 does. One thread at a time may call it.
class job_server {
public:
  explicit job_server(job_plan plan);

  [[nodiscard]] std::uint64_t id() const noexcept { return id_; }

  /// Readable when `serve` has work.
  [[nodiscard]] int descriptor() const noexcept { return poller_.get(); }

  /// Whether `serve` must be called again in a moment, even if `descriptor` stays quiet: the kernel
  /// caps a user's descriptors in flight, and doesn't announce when there is room again.
  [[nodiscard]] bool has_backlog() const noexcept { return !awaiting_welcome_.empty(); }

  /// Handles all that has arrived.
  [[nodiscard]] std::vector<rank_event> serve();

private:
  struct connection {
    unique_fd socket;
    /// Negative until its hello is accepted.
    int rank = -1;
  };

  void watch(int socket);
  void accept_all();
  void read_all(int socket, std::vector<rank_event>& events);
  [[nodiscard]] std::string objection_to(const wire::message& hello) const;
  void send_welcomes();

  job_plan plan_;
  std::uint64_t id_ = new_job_id();
  unique_fd memory_ = new_host_memory();
  unique_fd listener_ = wire::listen(id_, wire::port::service);
  unique_fd lifeline_ = wire::listen(id_, wire::port::lifeline);
  unique_fd poller_;
  std::map<int, connection> connections_;
  std::vector<bool> joined_;
  std::vector<int> awaiting_welcome_;
};

} // namespace missive
