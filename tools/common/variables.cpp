#include "tools/common/variables.hpp"

#include "base/error.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "tools/audit/names.hpp"

#include <unistd.h>

namespace missive {
namespace {

std::string auditor_path() {
  std::string path = format("{}/lib/{}", installation_prefix(), audit::file_name);
  if (::access(path.c_str(), R_OK) != 0)
    fail_with_errno(format("read {}, a part of Missive", path));
  // glibc would skip such an entry of LD_AUDIT, and the program would run on another MPI.
  if (path.size() >= 255 || path.find(':') != std::string::npos)
    fail(errc::system,
         "the dynamic loader cannot use {}: move Missive to a path that has no colon and fewer "
         "than 230 bytes",
         path);
  return path;
}

void add_default(std::string& list, std::string_view key, std::string_view value, char separator) {
  if (list.find(key) == std::string::npos)
    list = format("{}{}{}{}", list, std::string(list.empty() ? 0 : 1, separator), key, value);
}

std::vector<std::string> assignments_of(const variables& environment) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : environment)
    assignments.push_back(format("{}={}", name, value));
  return assignments;
}

} // namespace

std::string installation_prefix() {
  const std::string program = program_path();
  if (program.empty())
    fail_with_errno("find Missive's installation through /proc/self/exe");
  return program.substr(0, program.rfind('/', program.rfind('/') - 1));
}

variables inherited_variables() {
  variables environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

void stand_in_for_mpi(variables& environment) {
  // An outer job's auditor may belong to another installation.
  std::string auditors = auditor_path();
  for (const std::string_view other : split(environment["LD_AUDIT"], ':'))
    if (!other.ends_with(audit::file_name))
      auditors.append(":").append(other);
  environment["LD_AUDIT"] = auditors;
  add_default(environment["GLIBC_TUNABLES"], audit::tls_tunable,
              format("{}", audit::usual_tls_reserve), ':');
  // With an auditor, glibc's clean-up for valgrind frees memory that malloc never gave out.
  add_default(environment["VALGRIND_OPTS"], "--run-libc-freeres=", "no", ' ');
}

string_array::string_array(std::vector<std::string> strings) : strings_(std::move(strings)) {
  for (std::string& text : strings_)
    pointers_.push_back(text.data());
  pointers_.push_back(nullptr);
}

string_array::string_array(const variables& environment)
    : string_array(assignments_of(environment)) {}

} // namespace missive
