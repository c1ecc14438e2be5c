#include "base/error.hpp"
#include "tools/common/program.hpp"
#include "tools/missive/commands.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

namespace missive {
namespace {

struct command {
  std::string_view name;
  int (*run)(std::span<char*> arguments);
  std::string_view operands;
  std::string_view purpose;
};

constexpr std::array commands{
    command{"doctor", run_doctor, "[--hosts HOST,... | --hostfile FILE] [--json] [PROGRAM]",
            "Say what works here and why not, and whether PROGRAM runs on Missive."},
    command{"inspect", run_inspect, "[JOB] [--json]",
            "Show what each rank of a running job does. JOB is its mpiexec's process id."},
    command{"settings", run_settings, "[--markdown]",
            "List each setting with its value and meaning."},
    command{"exec", run_exec, "PROGRAM [ARGUMENT...]",
            "Run PROGRAM on Missive, alone or under another launcher."},
};

void print_usage() {
  std::puts("Usage: missive COMMAND [ARGUMENT...]\n       missive --version\n\nCommands:");
  for (const command& entry : commands)
    std::puts(format("  {} {}\n        {}", entry.name, entry.operands, entry.purpose).c_str());
}

int run(std::span<char*> arguments) {
  if (arguments.size() < 2)
    fail(errc::invalid_argument, "no command was given; see missive --help");
  const std::string_view name = arguments[1];
  if (const auto* found = std::ranges::find(commands, name, &command::name);
      found != commands.end())
    return found->run(arguments.subspan(1));
  if (name == "--version")
    std::puts("Missive " MISSIVE_VERSION);
  else if (name == "--help" || name == "-h")
    print_usage();
  else
    fail(errc::invalid_argument, "there is no command \"{}\"; see missive --help", name);
  return 0;
}

} // namespace
} // namespace missive

int main(int argc, char** argv) {
  return missive::run_reporting_errors(missive::run, {argv, argv + argc});
}
