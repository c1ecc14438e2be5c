#include "base/text.hpp"
#include "tools/common/program.hpp"
#include "tools/missive/commands.hpp"

#include <unistd.h>

#include <cerrno>

namespace missive {

int run_doctor(std::span<char*> arguments) {
  const std::string program = installation_prefix() + "/libexec/missive-doctor";
  ::execv(program.c_str(), arguments.data());
  throw launch_error(program, errno);
}

} // namespace missive
