#pragma once

#include "tools/common/variables.hpp"

#include <span>
#include <stdexcept>
#include <string>

namespace missive {

/// A program couldn't be started.
class launch_error : public std::runtime_error {
public:
  launch_error(const std::string& program, int error_number);

  /// What a shell would exit with: 127 if the program is missing, otherwise 126.
  [[nodiscard]] int status() const noexcept { return status_; }

private:
  int status_;
};

/// Looks for `name` as a shell would with `environment`, then in the working folder, as other MPI
/// launchers do. The result is absolute if `folder`, the one that it will run in, is not empty.
[[nodiscard]] std::string find_program(const std::string& name, const variables& environment,
                                       const std::string& folder);

[[nodiscard]] int exit_status_of(const std::exception& failure) noexcept;

/// Runs a tool's `main`, and turns what it throws into one line and an exit status.
[[nodiscard]] int run_reporting_errors(int (*body)(std::span<char*>), std::span<char*> arguments);

} // namespace missive
