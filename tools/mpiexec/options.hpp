#pragma once

#include "tools/common/variables.hpp"
#include "tools/mpiexec/placement.hpp"

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace missive {

/// One program of an `a : b` job.
struct app_options {
  int ranks = 0;
  std::vector<std::string> command;
  variables environment;
  /// Empty for mpiexec's own.
  std::string folder;
};

struct job_options {
  /// What to print instead of running a job.
  std::string answer;
  std::vector<app_options> apps;
  variables environment;
  placement binding;
  bool tag_output = false;
  /// Zero for none.
  std::chrono::seconds timeout{};
};

/// Reads mpiexec's command line, program name included; throws if it makes no sense.
[[nodiscard]] job_options parse_options(std::span<char*> arguments);

} // namespace missive
