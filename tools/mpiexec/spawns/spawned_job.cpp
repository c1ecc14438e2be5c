#include "tools/mpiexec/spawns/spawned_job.hpp"

#include "base/error.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "runtime/startup/record.hpp"
#include "runtime/startup/spawn_request.hpp"
#include "tools/common/program.hpp"
#include "tools/mpiexec/overseer.hpp"
#include "tools/mpiexec/process.hpp"

#include <fcntl.h>

#include <filesystem>

namespace missive {
namespace {

spawn_request read_request(const unique_fd& requester) {
  std::string bytes;
  std::array<char, 16384> piece{};
  for (ssize_t count = 0;
       (count = TEMP_FAILURE_RETRY(::read(requester.get(), piece.data(), piece.size()))) > 0;)
    bytes.append(piece.data(), static_cast<std::size_t>(count));
  std::string build;
  std::string body;
  decode(bytes, build, body);
  if (const auto theirs = wire::build::from_text(build); theirs.version != wire::version)
    throw error(errc::system, wire::describe_mismatch("the process that spawns", theirs,
                                                      "its launcher", wire::build::own()));
  spawn_request request;
  decode(body, request);
  return request;
}

/// From here on it is as if the requester had run mpiexec.
void take_requesters_place(const spawn_request& request) {
  if (::chdir(request.folder.c_str()) != 0)
    fail_with_errno(format("enter the working folder {}", request.folder));
  ::clearenv();
  for (const std::string& entry : request.environment)
    if (const std::size_t equals = entry.find('='); equals != std::string::npos)
      ::setenv(entry.substr(0, equals).c_str(), &entry[equals + 1], 0);
}

void look_in_search_path(std::string& program, std::string_view search_path) {
  if (program.find('/') == std::string::npos && !search_path.empty())
    for (const std::string_view place : split(search_path, ':'))
      if (const auto file = std::filesystem::path(place) / program;
          ::access(file.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(file)) {
        program = std::filesystem::absolute(file);
        return;
      }
}

/// Deals out the parents' spare slots, or else this host. Each spawn starts one slot further on.
class slot_dealer {
public:
  explicit slot_dealer(const heritage& given) : next_(static_cast<std::size_t>(given.ordinal)) {
    for (const host_slots& host : given.spare_slots)
      slots_.insert(slots_.end(), host.slots, host.name);
    const std::string_view node = environment_text("SLURMD_NODENAME");
    if (slots_.empty())
      slots_.emplace_back(given.remote.launcher == "slurm" && !node.empty() ? node : "localhost");
  }

  host_list deal(int ranks) {
    host_list hosts;
    for (; ranks > 0; --ranks) {
      const std::string& name = slots_[next_++ % slots_.size()];
      if (hosts.empty() || hosts.back().name != name)
        hosts.push_back({name, 0});
      ++hosts.back().slots;
    }
    return hosts;
  }

private:
  std::vector<std::string> slots_;
  std::size_t next_;
};

assignment plan_spawned_job(const spawn_request& request, const heritage& given) {
  job_options options;
  options.remote = given.remote;
  options.tag_output = given.tag_output;
  options.on_deadlock = given.on_deadlock;
  slot_dealer slots(given);
  // A program with no ranks keeps its place, so that the others keep their numbers.
  std::vector<std::size_t> empty_places;
  for (const spawned_program& program : request.programs) {
    if (program.ranks == 0) {
      empty_places.push_back(empty_places.size() + options.apps.size());
      continue;
    }
    app_options app{program.ranks, program.command, program.environment, program.folder, {}};
    look_in_search_path(app.command.at(0), program.search_path);
    app.hosts = !program.hosts.empty()      ? parse_host_list(program.hosts, "the info key host")
                : !program.hostfile.empty() ? read_hostfile(program.hostfile)
                                            : slots.deal(program.ranks);
    options.apps.push_back(std::move(app));
  }
  if (options.apps.empty())
    fail(errc::invalid_argument, "maxprocs and soft allow no process to be started");

  assignment job = plan_job(std::move(options));
  for (const std::size_t place : empty_places)
    job.options.apps.insert(job.options.apps.begin() + static_cast<std::ptrdiff_t>(place),
                            app_options{0, {""}, {}, {}, {}});
  job.spare_slots = given.spare_slots;
  job.layout.has_spare_hosts = !given.spare_slots.empty();
  job.layout.universe_size = request.universe_size;
  job.layout.secret = request.secret;
  job.layout.origin = request.origin;
  return job;
}

} // namespace

bool refuse_spawn(const unique_fd& requester, std::string_view reason) noexcept {
  return ::send(requester.get(), reason.data(), reason.size(), MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

int launch_spawned_job() {
  // The requester's own files are not for its children.
  ::closefrom(STDERR_FILENO + 1);
  const unique_fd patron(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  ::dup2(open_null_device().get(), STDIN_FILENO);
  std::string pieces;
  wire::message order;
  while ((order = wire::receive(patron.get())).what == wire::kind::layout)
    pieces += order.text;
  if (order.what != wire::kind::spawn || !order.attachment)
    fail(errc::invalid_argument, "{} is only for MPI_Comm_spawn to use", spawn_flag);
  const unique_fd requester = std::move(order.attachment);
  const bool has_mpiexec = !pieces.empty();
  if (!has_mpiexec)
    wire::die_with(patron.get());

  try {
    heritage given;
    if (has_mpiexec)
      decode(pieces, given);
    const spawn_request request = read_request(requester);
    take_requesters_place(request);
    const assignment job = plan_spawned_job(request, given);
    keeper_link link = become_keeper();
    link.report = [&](const progress& last) {
      const verdict& outcome = last.outcome;
      if (outcome.kind == cause::launcher && !last.ready && refuse_spawn(requester, outcome.reason))
        return 0;
      if (has_mpiexec)
        wire::send(patron.get(), outcome.fatal ? wire::kind::abort : wire::kind::leave,
                   outcome.status, outcome.reason);
      else
        log_line(format("in a spawned job, {}", outcome.reason));
      return outcome.status;
    };
    return oversee(job, std::move(link), nullptr);
  } catch (const std::exception& failure) {
    if (!refuse_spawn(requester, failure.what()))
      throw;
    return 0;
  }
}

} // namespace missive
