#include "base/error.hpp"
#include "tools/common/program.hpp"
#include "tools/missive/commands.hpp"

#include <unistd.h>

#include <cerrno>

namespace missive {

int run_exec(std::span<char*> arguments) {
  std::span<char*> command = arguments.subspan(1);
  if (!command.empty() && std::string_view(command[0]) == "--")
    command = command.subspan(1);
  if (command.empty())
    fail(errc::invalid_argument, "exec needs a program to run; see missive --help");
  variables environment = inherited_variables();
  stand_in_for_mpi(environment);
  const string_array assignments(environment);
  const std::string program = find_program(command[0], environment, {});
  ::execvpe(program.c_str(), command.data(), assignments.data());
  throw launch_error(program, errno);
}

} // namespace missive
