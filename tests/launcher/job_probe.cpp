// Joins its job without MPI, and then does what its arguments say, one after another.

#include "base/error.hpp"
#include "runtime/startup/job.hpp"

#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <span>

namespace {

void act(missive::job& job, std::string_view action, const char* value) {
  const missive::job_info& info = job.info();
  if (action == "report")
    std::printf("rank %d of %d app %d crowded %d\n", info.rank, info.size, info.app_number,
                static_cast<int>(info.crowded));
  else if (action == "identify")
    std::printf("%s\n", missive::format("{} {}", info.id, info.host_launcher).c_str());
  else if (action == "pid")
    std::printf("%d\n", ::getpid());
  else if (action == "say")
    std::printf("%s\n", value);
  else if (action == "flush")
    std::fflush(stdout);
  else if (action == "wait")
    ::pause();
  else if (action == "read")
    std::getchar();
  else if (action == "leave")
    job.leave();
  else if (action == "exit")
    std::exit(std::atoi(value));
  else if (action == "raise")
    std::raise(std::atoi(value));
  else if (action == "abort")
    job.abort(std::atoi(value), "the probe gave up");
  else if (action == "system")
    std::printf("child %s\n", std::system(value) == 0 ? "succeeded" : "failed");
  else
    missive::die("unknown action");
}

} // namespace

int main(int argc, char** argv) try {
  const rlimit no_core_files{};
  ::setrlimit(RLIMIT_CORE, &no_core_files);
  const auto job = missive::join_job();
  for (const std::string_view argument : std::span(argv + 1, argv + argc)) {
    const std::size_t equals = argument.find('=');
    act(*job, argument.substr(0, equals), argument.substr(equals + 1).data());
  }
} catch (const missive::error& failure) {
  missive::die(failure.what());
}
