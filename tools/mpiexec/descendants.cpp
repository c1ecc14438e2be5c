#include "tools/mpiexec/descendants.hpp"

#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <map>

namespace missive {

bool signal_descendants(int signal) {
  std::error_code ignored;
  if (parse_number<pid_t>(std::filesystem::read_symlink("/proc/self", ignored).native()) !=
      ::getpid())
    return false;
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored))
    if (const auto process = parse_number<pid_t>(entry.path().filename().native()))
      children.emplace(parent_of(*process), *process);

  for (std::vector<pid_t> parents{::getpid()}; !parents.empty();) {
    const pid_t parent = parents.back();
    parents.pop_back();
    while (const auto child = children.extract(parent)) {
      ::kill(child.mapped(), signal);
      parents.push_back(child.mapped());
    }
  }
  return true;
}

} // namespace missive
