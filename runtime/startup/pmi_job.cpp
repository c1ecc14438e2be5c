#include "runtime/startup/pmi_job.hpp"

#include "base/error.hpp"
#include "runtime/startup/cores.hpp"
#include "runtime/startup/cpu_quota.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/job_client.hpp"
#include "runtime/startup/job_server.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "runtime/startup/pmi_client.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstdlib>

namespace missive {
namespace {

/// The launcher's socket, closed from now on to the programs that this rank starts.
int claim_pmi_socket() {
  const int socket = environment_count("PMI_FD");
  int domain = 0;
  socklen_t length = sizeof domain;
  // A socket that came from the launcher has lived through an exec, so it isn't close-on-exec.
  if (::fcntl(socket, F_GETFD) != 0 ||
      ::getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &domain, &length) != 0)
    fail(errc::system,
         "PMI_FD={} is not a connection to a launcher. A rank joins only once: if a rank started "
         "this program, unset PMI_FD and PMI_SIZE for it. If a wrapper closed the descriptor, use "
         "Missive's mpiexec.",
         socket);
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);
  return socket;
}

/// Host names may repeat, so the kernel's boot id tells hosts apart.
std::string host_identity() {
  std::string identity = format("{}/{}", read_kernel_file("/proc/sys/kernel/hostname"),
                                read_kernel_file("/proc/sys/kernel/random/boot_id"));
  std::ranges::replace(identity, ' ', '_');
  return identity;
}

/// Hydra drops the output that it hasn't read when it is told to abort.
void let_launcher_read_output() noexcept {
  for (const int file : {STDOUT_FILENO, STDERR_FILENO})
    for (int unread = 0, waited = 0;
         waited < 200 && ::ioctl(file, FIONREAD, &unread) == 0 && unread > 0; ++waited)
      ::poll(nullptr, 0, 1);
}

class pmi_job final : public job {
public:
  pmi_job() {
    const int rank = environment_count("PMI_RANK");
    const int size = environment_count("PMI_SIZE");
    if (rank >= size)
      fail(errc::invalid_argument, "PMI_RANK is {}, but PMI_SIZE is {}", rank, size);
    const int app_number = launcher_.app_number();
    launcher_.put(format("missive-host-{}", rank), host_identity());
    launcher_.put(format("missive-pid-{}", rank), format("{}", ::getpid()));
    launcher_.barrier();
    try {
      info() = rank == 0 ? serve_and_join(size) : join_rank_zero(rank);
    } catch (const error& failure) {
      // The other ranks are waiting for this one, so the whole job must end.
      info().rank = rank;
      abort(EXIT_FAILURE, failure.what());
    }
    info().app_number = app_number;
  }

  void publish(std::string_view /*address*/) override {
    fail(errc::system, "under this launcher, Missive's ranks can use shared memory only");
  }

  std::string address_of(int rank) override {
    fail(errc::invalid_rank, "rank {} has published no address", rank);
  }

  void leave() override {
    if (::getpid() == process_)
      launcher_.finalize();
  }

  [[noreturn]] void abort(int code, std::string_view reason) noexcept override {
    announce_abort(info().rank, code, reason);
    let_launcher_read_output();
    launcher_.abort(abort_status(code));
    std::_Exit(abort_status(code));
  }

private:
  job_plan survey(int size) {
    const std::string here = host_identity();
    std::vector<cpu_mask> affinities;
    for (int rank = 0; rank < size; ++rank) {
      if (const std::string host = launcher_.get(format("missive-host-{}", rank)); host != here)
        fail(errc::system, "a Missive job runs on one host, but rank 0 is on {} and rank {} on {}",
             here, rank, host);
      const std::string process = launcher_.get(format("missive-pid-{}", rank));
      affinities.push_back(affinity_of(parse_number<pid_t>(process).value_or(0)));
    }
    // Whoever made the socket pair started the host's ranks.
    job_plan plan{
        new_job_layout(size), {}, is_crowded(affinities, cpu_quota()), wire::peer_of(socket_).pid};
    plan.layout.any_host_crowded = plan.crowded;
    for (int rank = 0; rank < size; ++rank)
      plan.app_numbers[rank] = 0;
    return plan;
  }

  job_info serve_and_join(int size) {
    job_server server(survey(size));
    // Before the others can fill the queue of connections, which only this thread empties.
    const unique_fd own = greet_server(server.id(), 0);
    launcher_.put("missive-job", format("{}", server.id()));
    launcher_.barrier();
    for (int absent = size; absent > 0 || server.has_backlog();) {
      pollfd work{server.descriptor(), POLLIN, 0};
      ::poll(&work, 1, server.has_backlog() ? 1 : -1);
      for (const rank_event& event : server.serve())
        absent -= event.what == wire::kind::hello ? 1 : 0;
    }
    return await_welcome(own.get(), 0);
  }

  job_info join_rank_zero(int rank) {
    launcher_.barrier();
    const auto id = parse_number<std::uint64_t>(launcher_.get("missive-job")).value_or(0);
    return await_welcome(greet_server(id, rank).get(), rank);
  }

  pid_t process_ = ::getpid();
  int socket_ = claim_pmi_socket();
  pmi_client launcher_{socket_};
};

} // namespace

std::unique_ptr<job> join_pmi_job() {
  return std::make_unique<pmi_job>();
}

} // namespace missive
