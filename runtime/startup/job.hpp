#pragma once

#include "base/unique_fd.hpp"
#include "runtime/startup/host_map.hpp"

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace missive {

using job_secret = std::array<std::byte, 32>;

/// The most bytes that a rank may publish.
inline constexpr std::size_t longest_address = 4096;

/// Where a spawned job comes from.
struct job_origin {
  /// The address of the port at which its parents wait.
  std::string port;
  /// The id of its first ancestor.
  std::uint64_t family = 0;
};

/// What is the same on every rank of a job.
struct job_layout {
  /// Random, but no secret.
  std::uint64_t id = 0;
  /// Random. A rank proves that it knows it, and never sends or prints it.
  job_secret secret{};
  host_map hosts;
  /// One for each host, as the launcher or the host itself has it. For messages: it needn't
  /// resolve.
  std::vector<std::string> host_names;
  bool any_host_crowded = false;
  /// The slots of the hosts that the user named; 0 if there were none.
  int universe_size = 0;
  /// Whether processes that it spawns may be put on other hosts without being asked to.
  bool has_spare_hosts = false;
  std::optional<job_origin> origin{};
  /// Whether it goes on when a rank dies.
  bool outlives_ranks = false;

  [[nodiscard]] std::uint64_t family() const noexcept { return origin ? origin->family : id; }
  [[nodiscard]] const std::string& host_name_of(int peer) const noexcept {
    return host_names[hosts.host_of(peer)];
  }
};

/// What a process learns when it joins its job.
struct job_info : job_layout {
  int rank = 0;
  int size = 1;
  /// Which program of an `a : b` job this rank runs.
  int app_number = 0;
  /// Whether the host has more ranks than cores for them, by affinity and cgroup quota.
  /// The same on every rank of the host.
  bool crowded = false;
  /// An ancestor of all the host's ranks, to name in `PR_SET_PTRACER`; 0 if there is none.
  pid_t host_launcher = 0;
  /// The one `memfd` that the host's ranks share: empty at first, and sealed against shrinking.
  unique_fd host_memory;
};

/// A process's connection to whatever launched it.
class job {
public:
  virtual ~job() = default;

  [[nodiscard]] job_info& info() noexcept { return info_; }

  /// Makes `address`, any bytes up to `longest_address`, known as this rank's. Either every rank
  /// calls it, once and before its first `address_of`, or none does: under another launcher than
  /// mpiexec it waits for all of them.
  virtual void publish(std::string_view address) = 0;

  /// What `rank` has published. It asks the launcher each time, and waits for that rank to publish
  /// if need be. Any thread may call it, unless it has left. Throws if the launcher is gone.
  [[nodiscard]] virtual std::string address_of(int rank) = 0;

  /// Says that this rank has finalized, so that its exit doesn't end the job.
  virtual void leave() = 0;
  /// Undoes `leave`. Before the first `leave`, it says that this rank is one that may come back.
  virtual void rejoin() {}

  /// Has a launcher started that serves the socket `requests`, as spawn_request.hpp describes.
  /// Returns false unless this is mpiexec's job. Any thread may call it.
  [[nodiscard]] virtual bool start_launcher(int /*requests*/) { return false; }

  /// If the job `outlives_ranks`: has mpiexec exchange notices over `socket`; see notices.hpp.
  virtual void follow_notices(int /*socket*/) {}

  /// Hands mpiexec a report for --profile or --trace. One thread at a time may call it.
  virtual void submit_recording(std::string_view /*report*/) {}

  /// Ends every rank of the job with the exit status `code`, and tells the user `reason`.
  /// Any thread may call it.
  [[noreturn]] virtual void abort(int code, std::string_view reason) noexcept = 0;

private:
  job_info info_;
};

/// Joins the job that the environment describes; a process started alone is a job of one.
[[nodiscard]] std::unique_ptr<job> join_job();

} // namespace missive
