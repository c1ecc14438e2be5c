#include "runtime/startup/job_client.hpp"

#include "base/error.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/record.hpp"
#include "runtime/startup/wire.hpp"

#include <poll.h>

#include <cstdio>
#include <mutex>

namespace missive {
namespace {

/// Has the kernel kill this process when the job's server dies, whatever wrappers stand between.
/// It backs up mpiexec's own clean-up, so a rank may run without it.
unique_fd hold_lifeline(std::uint64_t id) {
  unique_fd line = wire::connect(id, wire::port::lifeline);
  wire::die_with(line.get());
  return line;
}

class mpiexec_job final : public job {
public:
  mpiexec_job(std::uint64_t id, int rank)
      : lifeline_(hold_lifeline(id)), socket_(greet_server(id, rank)) {
    info() = await_welcome(socket_.get(), rank);
  }

  void publish(std::string_view address) override {
    check_address(address);
    if (!wire::send(socket_.get(), wire::kind::address, 0, address))
      fail_with_errno("give the launcher this rank's address");
  }

  std::string address_of(int rank) override {
    const std::scoped_lock lock(asking_);
    wire::send(socket_.get(), wire::kind::lookup, rank);
    wire::message answer = wire::receive(socket_.get());
    if (answer.what != wire::kind::address || answer.number != rank)
      fail(errc::system, "rank {} lost its launcher while it asked for the address of rank {}",
           info().rank, rank);
    return std::move(answer.text);
  }

  void leave() override {
    // A forked copy of the rank shares the socket, but doesn't speak for it.
    if (::getpid() == process_)
      wire::send(socket_.get(), wire::kind::leave);
  }

  void rejoin() override {
    if (::getpid() == process_)
      wire::send(socket_.get(), wire::kind::leave, 1);
  }

  bool start_launcher(int requests) override {
    if (!wire::send(socket_.get(), wire::kind::spawn, 0, {}, requests))
      fail_with_errno("ask mpiexec for more processes");
    return true;
  }

  void follow_notices(int socket) override {
    // The kernel caps a user's descriptors in flight, and mpiexec soon takes some out.
    while (!wire::send(socket_.get(), wire::kind::notices, 0, {}, socket))
      if (errno != ETOOMANYREFS || ::poll(nullptr, 0, 1) < 0)
        fail_with_errno("ask mpiexec for news of other ranks");
  }

  void submit_recording(std::string_view report) override {
    if (::getpid() != process_)
      return;
    for (std::size_t start = 0; start < report.size(); start += wire::longest_text)
      wire::send(socket_.get(), wire::kind::recording, 0, report.substr(start));
    wire::send(socket_.get(), wire::kind::recording);
  }

  [[noreturn]] void abort(int code, std::string_view reason) noexcept override {
    std::fflush(stdout);
    if (!wire::send(socket_.get(), wire::kind::abort, code, reason))
      announce_abort(info().rank, code, reason);
    else if (info().hosts.host_count() > 1)
      // Peers would take a closed connection for a failure, which might be reported before this.
      ::poll(nullptr, 0, 1000);
    std::_Exit(abort_status(code));
  }

private:
  pid_t process_ = ::getpid();
  unique_fd lifeline_;
  unique_fd socket_;
  std::mutex asking_;
};

} // namespace

unique_fd greet_server(std::uint64_t id, int rank) {
  unique_fd socket = wire::connect(id, wire::port::service);
  if (!socket)
    fail_with_errno(format("join job {} as rank {} (it has ended, or this process is on another "
                           "host or in another network namespace)",
                           id, rank));
  if (const uid_t owner = wire::peer_of(socket.get()).uid; owner != ::geteuid())
    fail(errc::system, "rank {} runs as user {}, but its job belongs to user {}", rank, ::geteuid(),
         owner);
  if (!wire::send(socket.get(), wire::kind::hello, rank, wire::build::own().text()))
    fail_with_errno("greet the launcher");
  return socket;
}

void welcome_reader::read(int socket) {
  wire::message answer = wire::receive(socket);
  if (answer.what == wire::kind::layout) {
    layout_ += answer.text;
    return;
  }
  if (answer.what == wire::kind::refusal)
    fail(errc::system, "{}", answer.text);
  if (answer.what != wire::kind::welcome)
    fail(errc::system, "rank {} lost its launcher while it was joining the job", info_.rank);
  if (!answer.attachment)
    fail(errc::system, "rank {} has no descriptor free for the job's memory: raise `ulimit -n`",
         info_.rank);
  decode(layout_, static_cast<job_layout&>(info_));
  decode(answer.text, info_.app_number, info_.crowded, info_.host_launcher);
  info_.size = info_.hosts.size();
  info_.host_memory = std::move(answer.attachment);
}

job_info await_welcome(int socket, int rank) {
  welcome_reader reader(rank);
  while (!reader.is_done())
    reader.read(socket);
  return reader.take();
}

void check_address(std::string_view address) {
  if (address.size() > longest_address)
    fail(errc::too_large,
         "this rank's network addresses take {} bytes, but only {} can be published",
         address.size(), longest_address);
}

std::unique_ptr<job> join_mpiexec_job() {
  const std::string_view text = environment_text(job_variable);
  const auto id = parse_number<std::uint64_t>(text);
  if (!id)
    fail(errc::invalid_argument,
         "{} is \"{}\", which is not a job's id: only mpiexec should set it", job_variable, text);
  return std::make_unique<mpiexec_job>(*id, environment_count(rank_variable));
}

std::string describe_abort(int rank, int code, std::string_view reason) {
  return format("rank {} aborted the job with code {}{}{}", rank, code, reason.empty() ? "" : ": ",
                reason);
}

void announce_abort(int rank, int code, std::string_view reason) noexcept {
  // Flushing every stream would wait for ever on one that another thread is reading.
  std::fflush(stdout);
  log_line(describe_abort(rank, code, reason));
}

} // namespace missive
