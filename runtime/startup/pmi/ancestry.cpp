#include "runtime/startup/pmi/ancestry.hpp"

#include "base/error.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "runtime/startup/wire.hpp"

#include <algorithm>
#include <cerrno>

namespace missive {

pid_t launcher_that_set(const char* variable) {
  const std::string assignment = format("{}={}", variable, environment_text(variable));
  for (pid_t process = ::getppid();; process = parent_of(process)) {
    const std::string environment = read_kernel_file(format("/proc/{}/environ", process));
    if (std::ranges::count(split(environment, '\0'), assignment) == 0)
      return process;
  }
}

void claim_rank(std::initializer_list<const char*> variables) {
  std::string description = format("{} {}", ::geteuid(), own_host_name());
  for (const char* variable : variables)
    description += format(" {}", environment_text(variable));
  static unique_fd claim;
  claim = wire::bind(std::hash<std::string>{}(description), wire::port::claim);
  if (!claim && errno == EADDRINUSE)
    fail(errc::system,
         "another process has already joined the job as this rank, and a rank joins only once. If "
         "a rank started this program, start it with Missive's mpiexec instead.");
}

} // namespace missive
