#include "tools/doctor/capture.hpp"

#include "base/error.hpp"
#include "base/unique_fd.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "tools/common/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cerrno>

namespace missive::doctor {
namespace {

std::string text_of(const unique_fd& file) {
  return read_kernel_file(format("/proc/self/fd/{}", file.get()));
}

} // namespace

captured capture(std::vector<std::string> command, const variables& environment) {
  const std::string program = command.front();
  const unique_fd output(::memfd_create("output", MFD_CLOEXEC));
  const unique_fd errors(::memfd_create("errors", MFD_CLOEXEC));
  if (!output || !errors)
    fail_with_errno("make a file in memory");
  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  ::posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_adddup2(&streams, output.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&streams, errors.get(), STDERR_FILENO);
  pid_t child = 0;
  const int problem =
      ::posix_spawnp(&child, program.c_str(), &streams, nullptr,
                     string_array(std::move(command)).data(), string_array(environment).data());
  ::posix_spawn_file_actions_destroy(&streams);
  if (problem != 0)
    return {.output = {}, .errors = launch_error(program, problem).what()};
  int status = -1;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return {status == 0, text_of(output), text_of(errors)};
}

captured capture_own_job(const std::vector<std::string>& options, const std::string& role,
                         const variables& environment) {
  std::vector<std::string> command{installation_prefix() + "/bin/mpiexec", "--timeout", "60"};
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(), {program_path(), "--role", role});
  return capture(std::move(command), environment);
}

} // namespace missive::doctor
