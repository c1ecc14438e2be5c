#pragma once

#include "base/unique_fd.hpp"
#include "runtime/startup/cores.hpp"

#include <sys/resource.h>

#include <array>
#include <csignal>
#include <string>

namespace missive {

/// Both ends are closed by `exec`.
struct pipe_ends {
  unique_fd reader;
  unique_fd writer;
};

[[nodiscard]] pipe_ends open_pipe();
[[nodiscard]] unique_fd open_null_device();

/// All that a child needs between `vfork` and `exec`, where it must not allocate.
struct launch {
  const char* program;
  char* const* arguments;
  char* const* environment;
  std::array<int, 3> standard_files;
  const sigset_t& signal_mask;
  /// Null leaves each of these as it is.
  const char* folder = nullptr;
  const cpu_mask* binding = nullptr;
  const rlimit* descriptor_limit = nullptr;
  /// Whether to keep it from the terminal and its signals.
  bool own_session = false;
};

/// Starts a process that dies with the calling thread.
[[nodiscard]] pid_t start_process(const launch& child);

/// "exited with status 3" or "was killed by signal 9 (Killed)", for a status from `waitpid`.
[[nodiscard]] std::string describe_end(int wait_status);

} // namespace missive
