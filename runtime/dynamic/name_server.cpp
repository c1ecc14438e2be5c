#include "runtime/dynamic/name_server.hpp"

#include "base/error.hpp"
#include "base/helper_thread.hpp"
#include "runtime/dynamic/home.hpp"
#include "runtime/startup/wire.hpp"
#include "transports/net/siphash.hpp"
#include "transports/net/sockets.hpp"

#include <sys/epoll.h>

#include <map>
#include <mutex>

namespace missive::name_server {
namespace {

std::uint64_t socket_id(const std::string& key) {
  return net::digest_of(format("{} {}", ::geteuid(), key));
}

/// An abstract name has no permissions, so anyone on the host can connect to it, or hold it.
bool is_own_user(const unique_fd& socket) {
  return socket && wire::peer_of(socket.get()).uid == ::geteuid();
}

wire::message receive_in_time(const unique_fd& socket) {
  const timeval limit{network_patience().count(), 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  return wire::receive(socket.get());
}

/// Answers `lookup` with the text, and `leave` with it too once it is withdrawn.
class server {
public:
  server() {
    start_helper_thread("missive-names", [this] { run(); }).detach();
  }

  void add(unique_fd listener, const std::string& text) {
    const std::scoped_lock lock(mutex_);
    const int number = listener.get();
    net::set_interest(epoll_.get(), number, EPOLLIN, number);
    posted_[number] = {std::move(listener), text};
  }

private:
  struct posting {
    unique_fd listener;
    std::string text;
  };

  [[noreturn]] void run() noexcept {
    for (epoll_event ready{};;)
      if (::epoll_wait(epoll_.get(), &ready, 1, -1) == 1)
        serve(static_cast<int>(ready.data.u64));
  }

  void serve(int listener) {
    const unique_fd asker(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
    if (!asker && errno != EAGAIN)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (!is_own_user(asker))
      return;
    const wire::message wish = receive_in_time(asker);
    const std::scoped_lock lock(mutex_);
    const std::string text = posted_.at(listener).text;
    if (wish.what == wire::kind::leave && wish.text == text) {
      ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, listener, nullptr);
      // A forked child may have a copy.
      ::shutdown(listener, SHUT_RDWR);
      posted_.erase(listener);
    }
    wire::send(asker.get(), wire::kind::address, 0, text);
  }

  unique_fd epoll_ = net::new_epoll();
  std::mutex mutex_;
  /// By socket.
  std::map<int, posting> posted_;
};

std::optional<std::string> ask(const std::string& key, wire::kind what, const std::string& text) {
  const unique_fd socket = wire::connect(socket_id(key), wire::port::name);
  if (!is_own_user(socket) || !wire::send(socket.get(), what, 0, text))
    return std::nullopt;
  wire::message answer = receive_in_time(socket);
  return answer.what == wire::kind::address ? std::optional(std::move(answer.text)) : std::nullopt;
}

} // namespace

bool post(const std::string& key, const std::string& text) {
  unique_fd listener = wire::bind(socket_id(key), wire::port::name);
  if (!listener && errno == EADDRINUSE)
    return false;
  if (!listener || ::listen(listener.get(), SOMAXCONN) != 0)
    fail_with_errno("open a socket for the name");
  static server& only = *new server;
  only.add(std::move(listener), text);
  return true;
}

std::optional<std::string> find(const std::string& key) {
  return ask(key, wire::kind::lookup, {});
}

bool withdraw(const std::string& key, const std::string& text) {
  return ask(key, wire::kind::leave, text) == text;
}

} // namespace missive::name_server
