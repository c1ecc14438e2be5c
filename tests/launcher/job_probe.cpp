// Joins its job without MPI, and then does what its arguments say, one after another.

#include "base/error.hpp"
#include "runtime/startup/job.hpp"

#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <span>

namespace {

/// Prints the rank's host and place there, and what all ranks must agree on.
void locate(const missive::job_info& info) {
  const std::string_view secret(reinterpret_cast<const char*>(info.secret.data()),
                                info.secret.size());
  std::puts(missive::format("{} {} {} {}/{}/{}", info.rank, info.host_name_of(info.rank),
                            info.hosts.index_on_host(info.rank), info.id,
                            std::hash<std::string_view>{}(secret), info.any_host_crowded)
                .c_str());
}

/// Publishes an address, and checks those of up to `count` following ranks.
void exchange(missive::job& job, int count) {
  const missive::job_info& info = job.info();
  const auto address_of = [](int rank) {
    // Longer than PMI's values, and with bytes that those can't hold.
    return std::string(rank == 1 ? missive::longest_address : rank, static_cast<char>(rank - 1));
  };
  job.publish(address_of(info.rank));
  for (int step = 1; step <= std::min(count, info.size); ++step)
    if (const int peer = (info.rank + step) % info.size; job.address_of(peer) != address_of(peer))
      job.abort(99, "a wrong address came");
}

void act(missive::job& job, std::string_view action, const char* value) {
  const missive::job_info& info = job.info();
  if (action == "report")
    std::printf("rank %d of %d app %d crowded %d\n", info.rank, info.size, info.app_number,
                static_cast<int>(info.crowded));
  else if (action == "identify")
    std::printf("%s\n", missive::format("{} {}", info.id, info.host_launcher).c_str());
  else if (action == "locate")
    locate(info);
  else if (action == "exchange")
    exchange(job, std::atoi(value));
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
