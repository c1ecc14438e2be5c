#include "runtime/startup/job_server.hpp"

#include "base/error.hpp"
#include "base/random.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "runtime/startup/record.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include <cerrno>

namespace missive {

job_layout new_job_layout(host_map hosts, std::vector<std::string> host_names) {
  return {draw_random<std::uint64_t>(), draw_random<job_secret>(), std::move(hosts),
          std::move(host_names)};
}

unique_fd new_host_memory() {
  unique_fd memory(::memfd_create("missive", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!memory || ::fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK) != 0)
    fail_with_errno("create the job's shared memory");
  return memory;
}

job_server::job_server(job_plan plan)
    : plan_(std::move(plan)), layout_bytes_(encode(plan_.layout)),
      poller_(::epoll_create1(EPOLL_CLOEXEC)) {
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
  send_unsent();
  return events;
}

const std::string* job_server::address_of(int rank) const noexcept {
  const auto found = addresses_.find(rank);
  return found != addresses_.end() ? &found->second : nullptr;
}

void job_server::learn_address(int rank, std::string address) {
  const std::string& known = addresses_.try_emplace(rank, std::move(address)).first->second;
  while (const auto lookup = lookups_.extract(rank))
    unsent_[lookup.mapped()].push_back({wire::kind::address, rank, known});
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
      if (!handle(socket, rank, std::move(message), events))
        break;
    } else if (const std::string objection = objection_to(message); !objection.empty()) {
      wire::send(socket, wire::kind::refusal, 0, objection);
      break;
    } else {
      rank = message.number;
      admit(socket, rank);
      events.push_back({rank, wire::kind::hello, wire::peer_of(socket).pid, {}});
    }
  }
  // Closing isn't enough while a child that is about to exec still shares the descriptor.
  ::epoll_ctl(poller_.get(), EPOLL_CTL_DEL, socket, nullptr);
  unsent_.erase(socket);
  std::erase_if(lookups_, [&](const auto& lookup) { return lookup.second == socket; });
  connections_.erase(socket);
}

void job_server::admit(int socket, int rank) {
  std::deque<packet>& queue = unsent_[socket];
  for (std::size_t start = 0; start < layout_bytes_.size(); start += wire::longest_text)
    queue.push_back(
        {wire::kind::layout, 0, std::string_view(layout_bytes_).substr(start, wire::longest_text)});
  welcomes_[rank] = encode(plan_.app_numbers.at(rank), plan_.crowded, plan_.host_launcher);
  queue.push_back({wire::kind::welcome, 0, welcomes_[rank]});
}

bool job_server::handle(int socket, int rank, wire::message message,
                        std::vector<rank_event>& events) {
  const int number = message.number;
  if (message.what == wire::kind::lookup && number >= 0 && number < plan_.layout.hosts.size()) {
    const bool is_news = !lookups_.contains(number);
    lookups_.emplace(number, socket);
    if (address_of(number) != nullptr)
      learn_address(number, {});
    else if (is_news)
      events.push_back({rank, message.what, number, {}});
    return true;
  }
  if (message.what == wire::kind::address)
    learn_address(rank, message.text);
  else if (message.what != wire::kind::leave && message.what != wire::kind::abort &&
           message.what != wire::kind::spawn && message.what != wire::kind::recording &&
           message.what != wire::kind::notices)
    message.what = wire::kind::closed;
  events.push_back(
      {rank, message.what, number, std::move(message.text), std::move(message.attachment)});
  return message.what != wire::kind::closed;
}

std::string job_server::objection_to(const wire::message& hello) const {
  const wire::build theirs = wire::build::from_text(hello.text);
  if (hello.what != wire::kind::hello || theirs.version.empty())
    return "the launcher did not understand this process's greeting";
  if (theirs.version != wire::version)
    return wire::describe_mismatch(format("rank {}", hello.number), theirs, "its launcher",
                                   wire::build::own());
  if (!plan_.app_numbers.contains(hello.number))
    return format("this job of {} has no rank {} on {}", plan_.layout.hosts.size(), hello.number,
                  own_host_name());
  if (welcomes_.contains(hello.number))
    return format("rank {} has already joined this job, and a rank joins only once. If a rank "
                  "started this program, unset {} for it, and it will run as a job of its own.",
                  hello.number, job_variable);
  return {};
}

void job_server::send_unsent() {
  for (auto& [socket, queue] : unsent_)
    for (; !queue.empty(); queue.pop_front()) {
      const packet& next = queue.front();
      if (wire::send(socket, next.what, next.number, next.text,
                     next.what == wire::kind::welcome ? memory_.get() : -1))
        continue;
      if (errno == ETOOMANYREFS || errno == EAGAIN)
        break;
      // A rank that has died meanwhile shows as a closed connection.
      if (errno != EPIPE && errno != ECONNRESET)
        fail_with_errno("answer a rank");
    }
  std::erase_if(unsent_, [](const auto& entry) { return entry.second.empty(); });
}

} // namespace missive
