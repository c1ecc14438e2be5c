#pragma once

#include "base/unique_fd.hpp"
#include "runtime/startup/job.hpp"
#include "runtime/startup/wire.hpp"

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

namespace missive {

/// Draws a new job's id and secret.
[[nodiscard]] job_layout new_job_layout(host_map hosts, std::vector<std::string> host_names);

/// Names the sockets of a host's server. Two of a job's hosts may turn out to be one machine.
[[nodiscard]] inline std::uint64_t server_id(const job_layout& layout, int host) noexcept {
  return layout.id + static_cast<std::uint64_t>(host);
}

/// The memory that a host's ranks share: empty, and sealed against shrinking.
[[nodiscard]] unique_fd new_host_memory();

/// One host's share of a job.
struct job_plan {
  job_layout layout;
  int host = 0;
  /// The host's ranks, and which program each runs.
  std::map<int, int> app_numbers;
  bool crowded = false;
  pid_t host_launcher = 0;
};

/// Something that a rank did: it joined (`hello`), or `address`, `lookup`, `leave`, `spawn`,
/// `recording`, `notices`, `abort` or `closed`. Only the first `lookup` of an address that the
/// server lacks is an event.
struct rank_event {
  int rank;
  wire::kind what;
  /// The process that joined, the rank that is looked up, or the exit status of an abort.
  int number;
  /// The address, or the reason for an abort.
  std::string text;
  /// The socket of a `spawn` or of `notices`.
  unique_fd attachment{};
};

/// Admits each of a host's ranks once, hands it the host's memory, and tells it the addresses of
/// others. It never blocks. mpiexec runs one on each host; under another launcher, the host's first
/// rank does. One thread at a time may call it.
class job_server {
public:
  explicit job_server(job_plan plan);

  [[nodiscard]] std::uint64_t id() const noexcept { return server_id(plan_.layout, plan_.host); }

  [[nodiscard]] int host_memory() const noexcept { return memory_.get(); }

  /// Readable when `serve` has work.
  [[nodiscard]] int descriptor() const noexcept { return poller_.get(); }

  /// Whether `serve` must be called again in a moment, even if `descriptor` stays quiet: the kernel
  /// caps a user's descriptors in flight, and doesn't announce when there is room again.
  [[nodiscard]] bool has_backlog() const noexcept { return !unsent_.empty(); }

  /// Handles all that has arrived.
  [[nodiscard]] std::vector<rank_event> serve();

  /// Null until `rank` has published its address here, or `learn_address` was told it.
  [[nodiscard]] const std::string* address_of(int rank) const noexcept;
  void learn_address(int rank, std::string address);

private:
  struct connection {
    unique_fd socket;
    /// Negative until its hello is accepted.
    int rank = -1;
  };

  /// A packet whose text lies in `layout_bytes_`, `addresses_` or `welcomes_`.
  struct packet {
    wire::kind what;
    int number;
    std::string_view text;
  };

  void watch(int socket);
  void accept_all();
  void read_all(int socket, std::vector<rank_event>& events);
  void admit(int socket, int rank);
  /// Returns false if the message ends the connection.
  bool handle(int socket, int rank, wire::message message, std::vector<rank_event>& events);
  [[nodiscard]] std::string objection_to(const wire::message& hello) const;
  void send_unsent();

  job_plan plan_;
  std::string layout_bytes_;
  unique_fd memory_ = new_host_memory();
  unique_fd listener_ = wire::listen(id(), wire::port::service);
  unique_fd lifeline_ = wire::listen(id(), wire::port::lifeline);
  unique_fd poller_;
  std::map<int, connection> connections_;
  /// By rank: those that have joined, those whose address is known, and the sockets that await one.
  std::map<int, std::string> welcomes_;
  std::map<int, std::string> addresses_;
  std::multimap<int, int> lookups_;
  /// By socket.
  std::map<int, std::deque<packet>> unsent_;
};

} // namespace missive
