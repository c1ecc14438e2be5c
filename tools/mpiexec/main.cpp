#include "runtime/startup/spawn_request.hpp"
#include "tools/common/program.hpp"
#include "tools/mpiexec/hosts/agent.hpp"
#include "tools/mpiexec/hosts/remote_start.hpp"
#include "tools/mpiexec/overseer.hpp"
#include "tools/mpiexec/spawns/spawned_job.hpp"

#include <fcntl.h>

#include <cstdio>

namespace missive {
namespace {

/// If a standard file was closed, the next pipe or socket would take its number.
void fill_standard_files() {
  for (int file = 0; file <= STDERR_FILENO; ++file)
    if (::fcntl(file, F_GETFD) < 0)
      ::open("/dev/null", O_RDWR);
}

int run(std::span<char*> arguments) {
  fill_standard_files();
  if (arguments.size() == 2 && arguments[1] == agent_flag)
    return act_as_agent();
  if (arguments.size() == 2 && arguments[1] == spawn_flag)
    return launch_spawned_job();
  const job_options options = parse_options(arguments);
  if (!options.answer.empty()) {
    std::puts(options.answer.c_str());
    return 0;
  }
  const assignment job = plan_job(options);
  return oversee(job, become_keeper(), nullptr);
}

} // namespace
} // namespace missive

int main(int argc, char** argv) {
  return missive::run_reporting_errors(missive::run, {argv, argv + argc});
}
