#include "tools/common/program.hpp"

#include "base/error.hpp"
#include "runtime/startup/kernel_files.hpp"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <unistd.h>

namespace missive {

launch_error::launch_error(const std::string& program, int error_number)
    : std::runtime_error(
          format("cannot run {}: {}", program, std::generic_category().message(error_number))),
      status_(error_number == ENOENT ? 127 : 126) {}

std::string find_program(const std::string& name, const variables& environment,
                         const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string_view> places;
  if (name.find('/') == std::string::npos) {
    const auto path = environment.find("PATH");
    places = split(path != environment.end() ? path->second.c_str() : "/bin:/usr/bin", ':');
  }
  places.emplace_back();

  // A relative name means what it will mean to the rank, or failing that, what it means here.
  std::vector<fs::path> bases(1);
  if (!folder.empty())
    bases = {fs::absolute(folder), fs::current_path()};
  int problem = ENOENT;
  for (const fs::path& base : bases)
    for (const std::string_view place : places) {
      const fs::path candidate = base / place / name;
      std::error_code missing;
      const fs::file_status status = fs::status(candidate, missing);
      if (fs::is_regular_file(status) && ::access(candidate.c_str(), X_OK) == 0)
        return candidate.has_parent_path() ? candidate : "." / candidate;
      if (fs::exists(status))
        problem = fs::is_directory(status) ? EISDIR : EACCES;
    }
  throw launch_error(name, problem);
}

int exit_status_of(const std::exception& failure) noexcept {
  if (const auto* launch = dynamic_cast<const launch_error*>(&failure))
    return launch->status();
  const auto* ours = dynamic_cast<const error*>(&failure);
  return ours != nullptr && ours->code() == errc::invalid_argument ? 2 : EXIT_FAILURE;
}

int run_reporting_errors(int (*body)(std::span<char*>), std::span<char*> arguments) {
  try {
    return body(arguments);
  } catch (const std::exception& failure) {
    log_line(failure.what());
    return exit_status_of(failure);
  }
}

} // namespace missive
