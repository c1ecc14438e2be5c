#pragma once

#include "tools/common/variables.hpp"

namespace missive::doctor {

/// What a command printed, without the last newlines.
struct captured {
  bool succeeded = false;
  std::string output;
  std::string errors;
};

/// Runs a command to its end, with no input and no shell.
[[nodiscard]] captured capture(std::vector<std::string> command, const variables& environment);

/// Runs this program as the ranks of a job, each in `role`. `options` are mpiexec's.
[[nodiscard]] captured capture_own_job(const std::vector<std::string>& options,
                                       const std::string& role,
                                       const variables& environment = inherited_variables());

} // namespace missive::doctor
