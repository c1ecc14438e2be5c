#pragma once

#include "tools/common/variables.hpp"
#include "tools/mpiexec/hosts/host_list.hpp"
#include "tools/mpiexec/placement.hpp"

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace missive {

/// One program of an `a : b` job.
struct app_options {
  /// Zero if the user didn't say.
  int ranks = 0;
  std::vector<std::string> command;
  variables environment;
  /// Empty for mpiexec's own.
  std::string folder;
  /// Empty for the first program's.
  host_list hosts;
};

/// How to start agents on other hosts.
struct remote_options {
  /// "ssh", "slurm" or "fork"; empty if the user didn't say.
  std::string launcher;
  /// What to run in place of ssh or srun, if anything.
  std::string program;
  /// Missive's folder on other hosts; empty for the same as here.
  std::string prefix;
  /// The most agents that one process starts on other hosts.
  int fan_out = 64;
  /// How long a host may take to answer at first, or stay silent later.
  int timeout_seconds = 20;
};

enum class deadlock_policy : std::uint8_t { end, report, ignore };

struct job_options {
  /// What to print instead of running a job.
  std::string answer;
  std::vector<app_options> apps;
  variables environment;
  /// Zero to go by the hosts' slots.
  int ranks_per_host = 0;
  placement binding;
  remote_options remote;
  bool tag_output = false;
  bool survive = false;
  /// The files to write, if any. Agents aren't told them.
  std::string profile;
  std::string trace;
  /// Zero for none.
  std::chrono::seconds timeout{};
  deadlock_policy on_deadlock = deadlock_policy::end;
};

/// Reads mpiexec's command line, program name included; throws if it makes no sense.
[[nodiscard]] job_options parse_options(std::span<char*> arguments);

} // namespace missive
