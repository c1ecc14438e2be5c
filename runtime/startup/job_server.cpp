#include "runtime/startup/job_server.hpp"

#include "base/error.hpp"
#include "runtime/startup/environment.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>

#include <cerrno>

namespace missive {

std::uint64_t new_job_id() {
  std::uint64_t id = 0;
  if (TEMP_FAILURE_RETRY(::getrandom(&id, sizeof id, 0)) < 0)
    fail_with_errno("draw a random job id");
  return id;
}

unique_fd new_host_memory() {
  unique_fd memory(::memfd_create("missive", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!memory || ::fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK) != 0)
    fail_with_errno("create the job's shared memory");
  return memory;
}

job_server::job_server(job_plan plan)
    : plan_(std::move(plan)), poller_(::epoll_create1(EPOLL_CLOEXEC)),
      joined_(plan_.app_numbers.size()) {
  watch(listener_.get());
}

std::vector<rank_event> job_server::serve() {
  std::vector<rank_event> events;
  epoll_event ready{};
  while (TEMP_FAILURE_RETRY(::epoll_wait(poller_.get(), &ready, 1, 0)) > 0) {
    if (ready.data.fd == listener_.get())
      accept_all();
    else
      read_all(ready.data.fd, events);
  }
  send_welcomes();
  return events;
}

void job_server::watch(int socket) {
  epoll_event interest{EPOLLIN, {.fd = socket}};
  if (::epoll_ctl(poller_.get(), EPOLL_CTL_ADD, socket, &interest) != 0)
    fail_with_errno("watch the job's sockets");
}

void job_server::accept_all() {
  while (true) {
    unique_fd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket && errno == EAGAIN)
      return;
    if (!socket)
      fail_with_errno("accept a rank's connection");
    // An abstract name has no permissions, so anyone on the host can connect.
    if (wire::peer_of(socket.get()).uid != ::geteuid())
      continue;
    const int key = socket.get();
    watch(key);
    connections_[key].socket = std::move(socket);
  }
}

void job_server::read_all(int socket, std::vector<rank_event>& events) {
  int& rank = connections_.at(socket).rank;
  while (true) {
    wire::message message = wire::receive(socket);
    if (message.what == wire::kind::nothing)
      return;
    if (rank >= 0) {
      const bool expected = message.what == wire::kind::leave || message.what == wire::kind::abort;
      events.push_back({rank, expected ? message.what : wire::kind::closed, message.number,
                        std::move(message.text)});
      if (!expected)
        break;
    } else if (const std::string objection = objection_to(message); !objection.empty()) {
      wire::send(socket, wire::kind::refusal, 0, objection);
      break;
    } else {
      rank = message.number;
      joined_[rank] = true;
      awaiting_welcome_.push_back(socket);
      events.push_back({rank, wire::kind::hello, wire::peer_of(socket).pid, {}});
    }
  }
  // Closing isn't enough while a child that is about to exec still shares the descriptor.
  ::epoll_ctl(poller_.get(), EPOLL_CTL_DEL, socket, nullptr);
  std::erase(awaiting_welcome_, socket);
  connections_.erase(socket);
}

std::string job_server::objection_to(const wire::message& hello) const {
  const std::string_view text = hello.text;
  const std::size_t line_end = text.find('\n');
  if (hello.what != wire::kind::hello || line_end == std::string_view::npos)
    return "the launcher did not understand this process's greeting";
  if (text.substr(0, line_end) != wire::version)
    return format("rank {} runs Missive {} from {}, but its job was started by Missive {} from {}. "
                  "Use one installation for both.",
                  hello.number, text.substr(0, line_end), text.substr(line_end + 1), wire::version,
                  wire::own_path());
  if (hello.number < 0 || std::cmp_greater_equal(hello.number, joined_.size()))
    return format("a job of {} has no rank {}", joined_.size(), hello.number);
  if (joined_[hello.number])
    return format("rank {} has already joined this job, and a rank joins only once. If a rank "
                  "started this program, unset {} for it, and it will run as a job of its own.",
                  hello.number, job_variable);
  return {};
}

void job_server::send_welcomes() {
  for (; !awaiting_welcome_.empty(); awaiting_welcome_.pop_back()) {
    const int socket = awaiting_welcome_.back();
    const wire::welcome welcome{static_cast<std::int32_t>(joined_.size()),
                                plan_.app_numbers[connections_.at(socket).rank],
                                plan_.crowded ? 1 : 0, plan_.host_launcher};
    if (wire::send(socket, wire::kind::welcome, 0,
                   {reinterpret_cast<const char*>(&welcome), sizeof welcome}, memory_.get()))
      continue;
    if (errno == ETOOMANYREFS)
      return;
    // A rank that has died meanwhile shows as a closed connection.
    if (errno != EPIPE && errno != ECONNRESET)
      fail_with_errno("send a rank the job's shared memory");
  }
}

} // namespace missive
