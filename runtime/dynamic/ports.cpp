#include "runtime/dynamic/ports.hpp"

#include "base/random.hpp"
#include "runtime/collectives/collectives.hpp"
#include "runtime/communicators/intercommunicators.hpp"
#include "runtime/dynamic/home.hpp"
#include "runtime/dynamic/introductions.hpp"
#include "runtime/dynamic/port_names.hpp"
#include "runtime/job_transport.hpp"
#include "runtime/startup/wire.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <map>
#include <mutex>

namespace missive {
namespace {

struct named_port {
  explicit named_port(const net::bits128& secret) : sockets(secret, true) {}

  port sockets;
  /// Held by the thread that is accepting.
  std::mutex turn;
  std::atomic<bool> is_closed{false};
};

struct open_ports {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<named_port>, std::less<>> by_name;
};

open_ports& ports() {
  static open_ports& all = *new open_ports;
  return all;
}

std::shared_ptr<named_port> find_port(std::string_view name, bool removes) {
  const std::scoped_lock lock(ports().mutex);
  const auto found = ports().by_name.find(name);
  if (found == ports().by_name.end())
    fail(errc::peer_failed, "this process has not opened that port, or has closed it");
  std::shared_ptr<named_port> result = found->second;
  if (removes)
    ports().by_name.erase(found);
  return result;
}

net::credentials port_credentials(const net::bits128& secret) {
  net::credentials own = credentials_of(own_home.launcher->info());
  own.secret = secret;
  return own;
}

std::vector<net::listener> open_doors(bool for_other_hosts, std::string& address) {
  std::vector<net::listener> doors = net::listen_on(net::loopback_only);
  doors.resize(1);
  port_address place{own_machine(), {doors[0].place}};
  if (for_other_hosts)
    for (net::listener& door : net::listen_on(own_home.actor->options().tuning.interfaces))
      if (place.add(door.place))
        doors.push_back(std::move(door));
  address = place.text();
  return doors;
}

} // namespace

port::port(const net::bits128& secret, bool for_other_hosts)
    : reception_(open_doors(for_other_hosts, address_), port_credentials(secret),
                 network_patience()) {}

unique_fd call_port(std::string_view address, const net::bits128& secret,
                    const net::vigil& meanwhile) {
  unique_fd socket = net::call(port_address::parse(address).sites_for(own_machine()),
                               port_credentials(secret), {}, network_patience(), meanwhile);
  net::parley(socket.get(), keep_progress).transfer("+", 0);
  return socket;
}

ref<communicator> meet(communicator& local, int root, const std::function<unique_fd()>& reach) {
  unique_fd socket;
  const auto swap = [&](const std::string& own) {
    return net::parley(socket.get(), keep_progress).swap(own);
  };
  const auto compare_versions = [&] {
    socket = reach();
    const wire::build own = wire::build::own();
    if (const auto other = wire::build::from_text(swap(own.text())); other.version != own.version)
      throw error(errc::peer_failed,
                  wire::describe_mismatch("this process", own, "the other", other));
    return std::string();
  };
  static_cast<void>(share_result(local, root, compare_versions));
  ref<communicator> both = join_groups(local, root, swap);
  // From here on the jobs have a connection, which breaks if either fails.
  barrier(*both);
  return both;
}

std::string open_port() {
  const auto secret = draw_random<net::bits128>();
  auto opened = std::make_shared<named_port>(secret);
  std::string name = name_of_port(opened->sockets.address(), secret);
  const std::scoped_lock lock(ports().mutex);
  ports().by_name.emplace(name, std::move(opened));
  return name;
}

void close_port(std::string_view name) {
  find_port(name, true)->is_closed.store(true);
}

ref<communicator> accept_at(communicator& local, int root, std::string_view name) {
  return meet(local, root, [&] {
    const std::shared_ptr<named_port> open = find_port(name, false);
    const std::scoped_lock lock(open->turn);
    return open->sockets.await_caller([&] {
      if (open->is_closed.load())
        fail(errc::peer_failed, "another thread has closed the port");
      keep_progress();
    });
  });
}

unique_fd call_named_port(std::string_view name, std::chrono::seconds limit) {
  const auto [address, secret] = parse_port_name(name);
  const auto deadline = std::chrono::steady_clock::now() + limit;
  return call_port(address, secret, [&] {
    if (std::chrono::steady_clock::now() > deadline)
      fail(errc::peer_failed,
           "the port's owner has not accepted within {} s. The info key \"timeout\" or "
           "MISSIVE_CONNECT_TIMEOUT gives it longer",
           limit.count());
    keep_progress();
  });
}

ref<communicator> join_over(rank_actor& actor, int socket) {
  int type = 0;
  socklen_t length = sizeof type;
  if (::getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &length) != 0 || type != SOCK_STREAM)
    fail(errc::invalid_argument, "descriptor {} is not a stream socket", socket);
  // Other threads may be using the communicators that there are.
  const auto self = make_ref<communicator>(
      actor, make_ref<group>(actor.options().self, 1), 0,
      communicator_identity{derive_context(draw_random<std::uint64_t>(), 0), 0});
  return meet(*self, 0, [&] { return unique_fd(::fcntl(socket, F_DUPFD_CLOEXEC, 0)); });
}

} // namespace missive
