#include "base/error.hpp"
#include "tools/common/program.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace missive {
namespace {

constexpr const char* usage = R"(Usage: missive exec PROGRAM [ARGUMENT...]
       missive --version

  exec  Run PROGRAM with Missive in place of the MPI that it was built for,
        alone or under another launcher: mpiexec.hydra -n 4 missive exec ./app)";

[[noreturn]] void exec(std::span<char*> command) {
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

int run(std::span<char*> arguments) {
  if (arguments.size() < 2)
    fail(errc::invalid_argument, "no command was given; see missive --help");
  const std::string_view command = arguments[1];
  if (command == "exec")
    exec(arguments.subspan(2));
  if (command == "--version")
    std::puts("Missive " MISSIVE_VERSION);
  else if (command == "--help" || command == "-h")
    std::puts(usage);
  else
    fail(errc::invalid_argument, "there is no command \"{}\"; see missive --help", command);
  return 0;
}

} // namespace
} // namespace missive

int main(int argc, char** argv) {
  return missive::run_reporting_errors(missive::run, {argv, argv + argc});
}
