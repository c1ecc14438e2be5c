#include "transports/net/connector.hpp"

#include "base/error.hpp"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>

namespace missive::net {
namespace {

using namespace std::chrono_literals;

/// How long an address has to itself before the next is tried as well.
constexpr auto head_start = 200ms;
/// How long a caller is safe from being pushed out by newer ones. A rank that is calls again.
constexpr auto time_to_prove = 200ms;
constexpr auto never = connector::clock::time_point::max();

} // namespace

connector::connector(const credentials& own, directory& job, std::vector<listener> doors,
                     std::chrono::seconds patience, int epoll, client& owner)
    : own_(own), job_(job), doors_(std::move(doors)), patience_(patience), epoll_(epoll),
      owner_(owner) {
  open_doors(true);
}

void connector::add_door(listener door) {
  open_doors(false);
  doors_.push_back(std::move(door));
  open_doors(true);
}

void connector::dial(line_name line) {
  if (established_.contains(line) || calls_.contains(line))
    return;
  std::vector<site> sites = card::decode(job_.look_up(line.peer)).sites;
  // An address that this host has too, like that of docker0, is unlikely to lead to another host.
  std::ranges::stable_sort(sites, {}, [&](const site& place) {
    const auto is_same = [&](const listener& door) { return door.place.address == place.address; };
    return std::pair(std::ranges::any_of(doors_, is_same),
                     !good_addresses_.contains(place.address));
  });
  call& wish = calls_[line];
  auto start = clock::now();
  wish.deadline = start + patience_;
  for (const site& place : sites)
    wish.routes.push_back({place, std::exchange(start, start + head_start)});
  pursue(line, wish);
}

/// Tries the routes whose time has come, and the next new one if none is under way.
void connector::pursue(line_name line, call& wish) {
  const auto is_under_way = [](const route& way) { return way.socket >= 0; };
  for (route& way : wish.routes)
    if (!is_under_way(way) &&
        (way.next_try <= clock::now() ||
         (way.failures == 0 && std::ranges::none_of(wish.routes, is_under_way))))
      try_route(line, way);
}

void connector::try_route(line_name line, route& way) {
  unique_fd socket = start_connecting(way.place, patience_);
  if (!socket) {
    way.lacks_descriptor = errno == EMFILE || errno == ENFILE;
    way.outcome = describe_errno(errno);
    way.next_try = clock::now() + ++way.failures * head_start;
    return;
  }
  way.lacks_descriptor = false;
  way.socket = socket.get();
  set_interest(epoll_, way.socket, EPOLLOUT, way.socket);
  const foreign_peer callee =
      job_.find_foreign(line.peer).value_or(foreign_peer{{own_.job, line.peer}, own_.secret});
  const handshake proof(own_, {callee.name.rank, line.network, line.shard}, callee.secret);
  attempts_.emplace(way.socket, attempt{std::move(socket), proof, line});
}

void connector::on_time() {
  for (auto next = calls_.begin(); next != calls_.end();) {
    auto& [line, wish] = *next;
    pursue(line, wish);
    next = is_overdue(line, wish) ? calls_.erase(next) : std::next(next);
  }
  while (!strangers_.empty() && clock::now() - attempts_.at(strangers_.front()).since > patience_)
    drop(attempts_.at(strangers_.front()), {}, false);
  open_doors(true);
}

bool connector::is_overdue(line_name line, call& wish) {
  if (job_.has_died(line.peer)) {
    hang_up(wish);
    return true;
  }
  // Time in which this rank was stopped, or waited for its launcher, isn't the peer's fault.
  const auto now = clock::now();
  if (const auto gap = now - std::exchange(wish.last_checked, now); gap > 1s)
    wish.deadline += gap;
  if (now < wish.deadline)
    return false;
  std::string outcomes;
  for (const route& way : wish.routes) {
    // The kernel answers for a rank that is stopped, and would break this socket if the host died.
    if (way.socket >= 0 && attempts_.at(way.socket).has_connected) {
      if (!std::exchange(wish.has_warned, true))
        log_line(format("{} is still waiting for {} to speak at {}. Is it stopped?",
                        job_.describe(own_.self), job_.describe(line.peer), to_text(way.place)));
      return false;
    }
    outcomes += format("\n  {}: {}", to_text(way.place), way.outcome);
  }
  hang_up(wish);
  const std::string_view advice =
      std::ranges::all_of(wish.routes, &route::lacks_descriptor)
          ? "It has too many open files"
          : "Check the firewall, or choose the network with MISSIVE_INTERFACES";
  owner_.on_failure(format("{} could not reach {} in {} s. {}. It tried:{}",
                           job_.describe(own_.self), job_.describe(line.peer), patience_.count(),
                           advice, outcomes));
  return true;
}

void connector::open_doors(bool open) {
  if (std::exchange(doors_are_open_, open) != open)
    for (const listener& door : doors_)
      set_interest(epoll_, door.socket.get(), open ? std::uint32_t{EPOLLIN} : 0, door.socket.get());
}

/// Pushes out the oldest stranger, unless it hasn't had its chance yet.
bool connector::make_room() {
  if (strangers_.empty())
    return false;
  attempt& oldest = attempts_.at(strangers_.front());
  if (clock::now() - oldest.since < time_to_prove)
    return false;
  drop(oldest, {}, false);
  return true;
}

void connector::answer(const listener& door) {
  if (strangers_.size() >= most_strangers && !make_room())
    return open_doors(false);
  unique_fd socket = accept_from(door, patience_);
  if (const int number = socket.get(); socket) {
    unable_to_answer_since_.reset();
    set_interest(epoll_, number, EPOLLIN, number);
    attempts_.emplace(number, attempt{std::move(socket), handshake(own_, std::nullopt), {}});
    strangers_.push_back(number);
  } else if (const int cause = errno;
             (cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == ENOBUFS) &&
             !make_room()) {
    open_doors(false);
    if (!unable_to_answer_since_)
      unable_to_answer_since_ = clock::now();
    if (clock::now() - *unable_to_answer_since_ > patience_)
      owner_.on_failure(format("{} cannot accept a connection: {}", job_.describe(own_.self),
                               describe_errno(cause)));
  }
}

void connector::on_ready(int socket) {
  for (const listener& door : doors_)
    if (door.socket.get() == socket)
      return answer(door);
  const auto found = attempts_.find(socket);
  if (found == attempts_.end())
    return;
  attempt& candidate = found->second;
  if (candidate.proven)
    return candidate.proven->network == enquiry_line ? on_question(candidate)
                                                     : on_choice(candidate);
  if (candidate.wanted && !std::exchange(candidate.has_connected, true))
    set_interest(epoll_, socket, EPOLLIN, socket);
  switch (candidate.proof.advance(socket)) {
  case handshake::state::pending:
    return;
  case handshake::state::proven:
    return on_proof(candidate);
  case handshake::state::foreign:
    return drop(candidate, "whoever answered is not part of this job", false);
  case handshake::state::broken:
    return drop(candidate, candidate.proof.failure(), true);
  }
}

void connector::on_proof(attempt& candidate) {
  const handshake& proof = candidate.proof;
  const process_name name = proof.name();
  const bool is_rank = name.job == own_.job && name.rank < own_.job_size;
  const std::optional<peer_id> peer = is_rank ? name.rank : job_.admit(name);
  if (!peer)
    return drop(candidate, "whoever answered is not a rank of this job", false);
  const line_name line{*peer, proof.line().network, proof.line().shard};
  if (proof.version() != own_.version) {
    owner_.on_failure(format("{} runs Missive {} from {}, but {} runs Missive {} from {}. Install "
                             "the same version on both hosts",
                             job_.describe(own_.self), own_.version, own_.path,
                             job_.describe(line.peer), proof.version(), proof.path()));
    return drop(candidate, "it runs another version", false);
  }
  if (line.network == enquiry_line && proof.is_meant_for_us() && !candidate.wanted) {
    std::erase(strangers_, candidate.socket.get());
    candidate.proven = line;
    return;
  }
  if (!proof.is_meant_for_us() || line != candidate.wanted.value_or(line) ||
      line.peer == own_.self || line.network >= most_networks || line.shard >= shard_count)
    return drop(candidate, format("{} answered instead", job_.describe(line.peer)), false);

  std::erase(strangers_, candidate.socket.get());
  if (name < process_name{own_.job, own_.self})
    candidate.proven = line;
  else if (!established_.contains(line) && ::send(candidate.socket.get(), "", 1, MSG_NOSIGNAL) == 1)
    establish(candidate, line);
  else
    drop(candidate, "the connection was closed", true);
}

void connector::on_choice(attempt& candidate) {
  char choice = 0;
  const ssize_t count = ::recv(candidate.socket.get(), &choice, 1, 0);
  if (count == 1 && !established_.contains(*candidate.proven))
    establish(candidate, *candidate.proven);
  else if (count >= 0 || errno != EAGAIN)
    drop(candidate, "the connection was closed", true);
}

/// The question ends where the caller stops writing.
void connector::on_question(attempt& enquirer) {
  std::array<char, 4096> piece{};
  const ssize_t count = ::recv(enquirer.socket.get(), piece.data(), piece.size(), 0);
  if (count > 0) {
    enquirer.question.append(piece.data(), static_cast<std::size_t>(count));
    return;
  }
  if (count < 0 && errno == EAGAIN)
    return;
  if (count == 0) {
    const std::string reply = job_.answer(enquirer.question);
    ::send(enquirer.socket.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
  }
  drop(enquirer, {}, false);
}

void connector::establish(attempt& winner, line_name line) {
  unique_fd socket = std::move(winner.socket);
  attempts_.erase(socket.get());
  if (const auto finished = calls_.extract(line)) {
    for (const route& way : finished.mapped().routes) {
      if (way.socket == socket.get())
        good_addresses_.insert(way.place.address);
      else if (const auto loser = attempts_.find(way.socket); loser != attempts_.end())
        drop(loser->second, {}, false);
    }
  }
  ::epoll_ctl(epoll_, EPOLL_CTL_DEL, socket.get(), nullptr);
  put_in_service(socket.get());
  established_.insert(line);
  owner_.on_connection(line, std::move(socket));
}

void connector::forget(int socket) {
  // Closing doesn't do this while a forked child has a copy.
  ::epoll_ctl(epoll_, EPOLL_CTL_DEL, socket, nullptr);
  attempts_.erase(socket);
}

void connector::hang_up(const call& wish) {
  for (const route& way : wish.routes)
    if (way.socket >= 0)
      forget(way.socket);
}

void connector::drop(attempt& loser, std::string outcome, bool may_retry) {
  const int socket = loser.socket.get();
  const auto wish = loser.wanted ? calls_.find(*loser.wanted) : calls_.end();
  const bool was_greeted = loser.proof.was_greeted();
  std::erase(strangers_, socket);
  forget(socket);
  open_doors(true);
  if (wish == calls_.end())
    return;
  route& way = *std::ranges::find(wish->second.routes, socket, &route::socket);
  way.socket = -1;
  way.outcome = std::move(outcome);
  ++way.failures;
  way.next_try = may_retry ? clock::now() + std::min(way.failures, 10U) * head_start : never;
  // A rank that greets and hangs up is alive: it is flooded, or has picked another socket.
  if (may_retry && was_greeted)
    wish->second.deadline = clock::now() + patience_;
  pursue(wish->first, wish->second);
}

} // namespace missive::net
