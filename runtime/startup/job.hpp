#pragma once

#include "base/unique_fd.hpp"

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <string_view>

namespace missive {

/// What a process learns when it joins its job.
struct job_info {
  /// Random, and the same on every rank of the job.
  std::uint64_t id = 0;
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

  /// Says that this rank has finalized, so that its exit doesn't end the job.
  virtual void leave() = 0;

  /// Ends every rank of the job with the exit status `code`, and tells the user `reason`.
  /// Any thread may call it.
  [[noreturn]] virtual void abort(int code, std::string_view reason) noexcept = 0;

private:
  job_info info_;
};

/// Joins the job that the environment describes; a process started alone is a job of one.
[[nodiscard]] std::unique_ptr<job> join_job();

} // namespace missive
