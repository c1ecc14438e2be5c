#pragma once

#include <map>
#include <string>
#include <vector>

namespace missive {

/// The folder above the one that holds this program, with symbolic links resolved.
[[nodiscard]] std::string installation_prefix();

/// The environment for a program that we start.
using variables = std::map<std::string, std::string>;

[[nodiscard]] variables inherited_variables();

/// Adds what makes a program load Missive in place of its own MPI, and keeps the user's settings.
void stand_in_for_mpi(variables& environment);

/// Strings in the form that `execve` takes.
class string_array {
public:
  explicit string_array(std::vector<std::string> strings);
  explicit string_array(const variables& environment);
  string_array(const string_array&) = delete;

  [[nodiscard]] char* const* data() const noexcept { return pointers_.data(); }

private:
  std::vector<std::string> strings_;
  std::vector<char*> pointers_;
};

} // namespace missive
