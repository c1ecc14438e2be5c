#include "transports/net/parley.hpp"

#include "base/error.hpp"
#include "transports/net/connector.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cstring>

namespace missive::net {
namespace {

using clock = std::chrono::steady_clock;

constexpr int tick_milliseconds = 20;
constexpr std::size_t longest_text = std::size_t{1} << 30;

void await(std::span<pollfd> watched, const vigil& meanwhile) {
  if (::poll(watched.data(), watched.size(), tick_milliseconds) <= 0)
    meanwhile();
}

/// The count of bytes that `send` or `recv` moved.
std::size_t moved(ssize_t result) {
  if (result < 0 && errno != EAGAIN && errno != EINTR)
    fail(errc::peer_failed, "the connection broke: {}", describe_errno(errno));
  return static_cast<std::size_t>(std::max<ssize_t>(result, 0));
}

std::string describe_versions(const credentials& own, const handshake& proof) {
  return format("this process runs Missive {} from {}, but the other runs Missive {} from {}. Use "
                "one version for both",
                own.version, own.path, proof.version(), proof.path());
}

/// The calls to one address.
struct route {
  site place;
  unique_fd socket{};
  std::optional<handshake> proof{};
  bool has_connected = false;
  /// Empty while there is hope.
  std::string failure{};

  /// Returns whether the other side is proven.
  bool advance() {
    int problem = 0;
    socklen_t length = sizeof problem;
    if (!std::exchange(has_connected, true))
      ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &problem, &length);
    const auto state = problem != 0 ? handshake::state::broken : proof->advance(socket.get());
    if (problem != 0)
      failure = describe_errno(problem);
    else if (state == handshake::state::foreign)
      failure = "whoever answered has another secret";
    // Whoever hangs up may be flooded, and gets another call.
    if (state == handshake::state::broken || state == handshake::state::foreign)
      socket.reset();
    return state == handshake::state::proven;
  }
};

} // namespace

std::string parley::transfer(std::string_view own, std::size_t wanted, bool to_end) {
  std::string theirs;
  std::array<char, 16384> piece{};
  while (true) {
    if (!own.empty())
      own.remove_prefix(
          moved(::send(socket_, own.data(), own.size(), MSG_NOSIGNAL | MSG_DONTWAIT)));
    if (const std::size_t room = std::min(piece.size(), wanted - theirs.size()); room > 0) {
      const ssize_t result = ::recv(socket_, piece.data(), room, MSG_DONTWAIT);
      if (result == 0 && to_end)
        return theirs;
      if (result == 0)
        fail(errc::peer_failed, "the other side closed the connection");
      theirs.append(piece.data(), moved(result));
    }
    const int events = (own.empty() ? 0 : POLLOUT) | (theirs.size() < wanted ? POLLIN : 0);
    if (events == 0)
      return theirs;
    pollfd watched{socket_, static_cast<short>(events), 0};
    await({&watched, 1}, meanwhile_);
  }
}

std::string parley::swap(std::string_view own) {
  struct heading {
    std::array<char, 8> word;
    std::uint64_t size;
  };
  const heading ours{{'p', 'a', 'r', 'l', 'e', 'y', '\r', '\n'}, own.size()};
  heading theirs{};
  std::memcpy(&theirs,
              transfer({reinterpret_cast<const char*>(&ours), sizeof ours}, sizeof ours).data(),
              sizeof theirs);
  if (theirs.word != ours.word || theirs.size > longest_text)
    fail(errc::peer_failed, "the other side sent something that is not from Missive");
  return transfer(own, theirs.size);
}

std::string parley::ask(std::string_view question) {
  transfer(question, 0);
  ::shutdown(socket_, SHUT_WR);
  return transfer({}, longest_text, true);
}

unique_fd call(const std::vector<site>& sites, const credentials& own, line_name line,
               std::chrono::seconds patience, const vigil& meanwhile) {
  std::vector<route> routes;
  for (const site& place : sites)
    routes.push_back({place});
  for (auto next_round = clock::now();;) {
    if (clock::now() >= next_round) {
      next_round = clock::now() + std::chrono::milliseconds(10 * tick_milliseconds);
      for (route& way : routes)
        if (!way.socket && way.failure.empty()) {
          way.proof.emplace(own, line);
          way.has_connected = false;
          if (!(way.socket = start_connecting(way.place, patience)))
            way.failure = describe_errno(errno);
        }
    }
    std::vector<pollfd> watched;
    std::string failures;
    for (const route& way : routes) {
      watched.push_back(
          {way.socket.get(), static_cast<short>(way.has_connected ? POLLIN : POLLOUT), 0});
      failures += format("; {}: {}", to_text(way.place), way.failure);
    }
    if (std::ranges::none_of(routes, [](const route& way) { return way.failure.empty(); }))
      fail(errc::peer_failed, "nobody answers there{}", failures);
    await(watched, meanwhile);
    for (std::size_t index = 0; index < routes.size(); ++index) {
      route& way = routes[index];
      if (watched[index].revents == 0 || !way.advance())
        continue;
      if (way.proof->version() != own.version)
        throw error(errc::peer_failed, describe_versions(own, *way.proof));
      return std::move(way.socket);
    }
  }
}

unique_fd reception::await_caller(const vigil& meanwhile) {
  while (true) {
    std::vector<pollfd> watched;
    for (const caller& each : callers_)
      watched.push_back({each.socket.get(), POLLIN, 0});
    for (const listener& door : doors_)
      watched.push_back({door.socket.get(), POLLIN, 0});
    ::poll(watched.data(), watched.size(), tick_milliseconds);

    auto event = watched.begin();
    for (auto each = callers_.begin(); each != callers_.end();) {
      const auto state = (event++)->revents != 0 ? each->proof.advance(each->socket.get())
                                                 : handshake::state::pending;
      if (state == handshake::state::pending) {
        ++each;
        continue;
      }
      caller finished = std::move(*each);
      each = callers_.erase(each);
      if (state == handshake::state::proven && commits(finished, meanwhile))
        return std::move(finished.socket);
    }
    for (const listener& door : doors_) {
      if ((event++)->revents == 0)
        continue;
      if (unique_fd socket = accept_from(door, patience_))
        callers_.push_back({std::move(socket), handshake(own_, std::nullopt)});
      else if ((errno == EMFILE || errno == ENFILE) && callers_.empty())
        fail(errc::system, "cannot accept a connection: {}", describe_errno(errno));
      else if (errno == EMFILE || errno == ENFILE)
        callers_.pop_front();
      if (callers_.size() > connector::most_strangers)
        callers_.pop_front();
    }
    meanwhile();
  }
}

bool reception::commits(caller& proven, const vigil& meanwhile) {
  if (proven.proof.version() != own_.version) {
    log_line(format("a port refused a caller: {}", describe_versions(own_, proven.proof)));
    return false;
  }
  const int socket = proven.socket.get();
  for (const auto deadline = clock::now() + patience_; clock::now() < deadline;) {
    pollfd watched{socket, POLLIN, 0};
    await({&watched, 1}, meanwhile);
    if (char promise = 0; watched.revents != 0)
      return ::recv(socket, &promise, 1, 0) == 1;
  }
  return false;
}

} // namespace missive::net
