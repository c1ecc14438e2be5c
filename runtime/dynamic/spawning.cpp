#include "runtime/dynamic/spawning.hpp"

#include "base/random.hpp"
#include "runtime/dynamic/home.hpp"
#include "runtime/dynamic/own_launchers.hpp"
#include "runtime/dynamic/ports.hpp"
#include "runtime/startup/cores.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/record.hpp"
#include "runtime/startup/wire.hpp"

#include <poll.h>

#include <algorithm>
#include <filesystem>

namespace missive {
namespace {

/// The half of a job's secret that its own connections don't use opens its parents' port.
net::bits128 port_secret(const job_secret& secret) {
  net::bits128 half{};
  std::ranges::copy(std::span(secret).last(half.size()), half.begin());
  return half;
}

unique_fd start_children(std::vector<spawned_program> programs) {
  const job_info& info = own_home.launcher->info();
  const bool may_be_elsewhere =
      info.has_spare_hosts || std::ranges::any_of(programs, &spawned_program::names_hosts);
  std::error_code unknown;
  spawn_request request{
      std::move(programs), {}, std::filesystem::current_path(unknown), draw_random<job_secret>()};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
    request.environment.emplace_back(*entry);
  port parents(port_secret(request.secret), may_be_elsewhere);
  request.origin = {parents.address(), info.family()};
  request.universe_size = universe_size();

  auto [ours, theirs] = wire::open_pair(SOCK_STREAM);
  if (!own_home.launcher->start_launcher(theirs.get()))
    start_own_launcher(theirs.get());
  theirs.reset();
  net::parley launcher(ours.get(), keep_progress);
  launcher.transfer(encode(wire::build::own().text(), encode(request)), 0);
  ::shutdown(ours.get(), SHUT_WR);

  return parents.await_caller([&, socket = ours.get()] {
    keep_progress();
    if (pollfd ended{socket, POLLIN, 0}; ::poll(&ended, 1, 0) <= 0)
      return;
    const std::string reason = launcher.ask({});
    throw error(errc::peer_failed,
                reason.empty() ? "the new processes ended without calling MPI_Init" : reason);
  });
}

} // namespace

ref<communicator> spawn(communicator& parents, int root, std::vector<spawned_program> programs) {
  return meet(parents, root, [&] { return start_children(std::move(programs)); });
}

ref<communicator> meet_parents(communicator& world) {
  const job_info& info = own_home.launcher->info();
  if (!info.origin)
    return nullptr;
  return meet(world, 0, [&] {
    return call_port(info.origin->port, port_secret(info.secret), keep_progress);
  });
}

int universe_size() {
  const job_info& info = own_home.launcher->info();
  constexpr const char* variable = "MPIEXEC_UNIVERSE_SIZE";
  if (!environment_text(variable).empty())
    return environment_count(variable);
  const int slots =
      info.universe_size > 0 ? info.universe_size : static_cast<int>(affinity_of(0).count());
  // A host can always be given one more, and programs take a full universe as a ban on spawning.
  return std::max(slots, info.size + 1);
}

} // namespace missive
