#include "transports/net/sockets.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <linux/sockios.h>
#include <linux/tcp.h>
#include <net/if.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <memory>
#include <system_error>

namespace missive::net {
namespace {

constexpr std::array<std::uint8_t, 12> ipv4_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr int socket_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;
// <netinet/tcp.h> names the states, but its `tcp_info` lacks the count of packets.
constexpr int state_established = 1;

bool is_ipv4(const ip_address& address) {
  return std::equal(ipv4_prefix.begin(), ipv4_prefix.end(), address.begin());
}

union kernel_address {
  explicit kernel_address(const site& place) : v6{} {
    if (is_ipv4(place.address)) {
      v4 = {AF_INET, place.port, {}, {}};
      std::memcpy(&v4.sin_addr, &place.address[ipv4_prefix.size()], sizeof v4.sin_addr);
    } else {
      v6 = {AF_INET6, place.port, 0, std::bit_cast<in6_addr>(place.address), 0};
    }
  }

  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

/// None unless `address` is one that another host could use as it stands.
std::optional<site> to_site(const sockaddr* address) {
  if (address != nullptr && address->sa_family == AF_INET) {
    const auto& v4 = *reinterpret_cast<const sockaddr_in*>(address);
    site place{{}, v4.sin_port};
    std::memcpy(std::ranges::copy(ipv4_prefix, place.address.data()).out, &v4.sin_addr,
                sizeof v4.sin_addr);
    return place;
  }
  if (address != nullptr && address->sa_family == AF_INET6)
    if (const auto& v6 = *reinterpret_cast<const sockaddr_in6*>(address);
        !IN6_IS_ADDR_LINKLOCAL(&v6.sin6_addr))
      return site{std::bit_cast<ip_address>(v6.sin6_addr), v6.sin6_port};
  return std::nullopt;
}

std::string to_text(const ip_address& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const bool is_short = is_ipv4(address);
  return ::inet_ntop(is_short ? AF_INET : AF_INET6, &address[is_short ? ipv4_prefix.size() : 0],
                     text.data(), text.size());
}

std::vector<site> own_sites(std::string_view interfaces) {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0)
    fail_with_errno("list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);
  std::vector<site> sites;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const std::optional<site> place = to_site(entry->ifa_addr);
    if (!place || (entry->ifa_flags & IFF_UP) == 0)
      continue;
    if (interfaces.empty() ? (entry->ifa_flags & (IFF_LOOPBACK | IFF_RUNNING)) == IFF_RUNNING
                           : list_contains(interfaces, entry->ifa_name) ||
                                 list_contains(interfaces, to_text(place->address)))
      sites.push_back({place->address, 0});
  }
  return sites.empty() && interfaces.empty() ? own_sites(loopback_only) : sites;
}

/// A job of many ranks outgrows the usual soft limit, which is low only for the sake of `select`.
template <class Open>
unique_fd open_descriptor(Open open) {
  unique_fd opened(open());
  if (rlimit limit{}; !opened && errno == EMFILE && ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
    opened.reset(open());
  }
  return opened;
}

unique_fd new_socket(const kernel_address& address) {
  return open_descriptor(
      [&] { return ::socket(address.any.sa_family, SOCK_STREAM | socket_flags, 0); });
}

void set_option(int socket, int level, int name, int value) noexcept {
  ::setsockopt(socket, level, name, &value, sizeof value);
}

void configure(int socket, std::chrono::seconds patience) noexcept {
  const int seconds = static_cast<int>(patience.count());
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  // The other host's kernel answers these probes whatever its rank is doing.
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, std::max(seconds / 4, 1));
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, std::max(seconds / 8, 1));
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 32);
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, seconds * 1000);
}

ip_address address_of(int socket, decltype(::getsockname)& ask) noexcept {
  kernel_address address(site{});
  socklen_t length = sizeof address;
  ask(socket, &address.any, &length);
  return to_site(&address.any).value_or(site{}).address;
}

int queued_bytes(int socket, unsigned long which) noexcept {
  int bytes = 0;
  ::ioctl(socket, which, &bytes);
  return bytes;
}

} // namespace

std::vector<listener> listen_on(std::string_view interfaces) {
  std::vector<listener> doors;
  std::string reason = "no interface of that name or address is up";
  for (const site& place : own_sites(interfaces)) {
    kernel_address address(place);
    socklen_t length = sizeof address;
    unique_fd socket = new_socket(address);
    if (!socket || ::bind(socket.get(), &address.any, length) != 0 ||
        ::listen(socket.get(), INT_MAX) != 0 ||
        ::getsockname(socket.get(), &address.any, &length) != 0)
      reason = format("{}: {}", to_text(place.address), describe_errno(errno));
    else if (doors.size() < card::most_sites)
      doors.push_back({std::move(socket), *to_site(&address.any)});
  }
  if (doors.empty())
    fail(errc::system, "cannot listen on \"{}\" (see MISSIVE_INTERFACES): {}", interfaces, reason);
  return doors;
}

unique_fd start_connecting(const site& place, std::chrono::seconds patience) {
  const kernel_address address(place);
  unique_fd socket = new_socket(address);
  if (!socket)
    return socket;
  configure(socket.get(), patience);
  if (::connect(socket.get(), &address.any, sizeof address) != 0 && errno != EINPROGRESS)
    socket.reset();
  return socket;
}

unique_fd accept_from(const listener& door, std::chrono::seconds patience) {
  unique_fd socket =
      open_descriptor([&] { return ::accept4(door.socket.get(), nullptr, nullptr, socket_flags); });
  if (socket)
    configure(socket.get(), patience);
  return socket;
}

void put_in_service(int socket) noexcept {
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, 0);
  // Nothing can congest within a host, and BBR's pacing would cost a third of the bandwidth.
  constexpr std::string_view plainest = "reno";
  if (address_of(socket, ::getsockname) == address_of(socket, ::getpeername))
    ::setsockopt(socket, IPPROTO_TCP, TCP_CONGESTION, plainest.data(), plainest.size());
}

pulse take_pulse(int socket) noexcept {
  tcp_info info{};
  socklen_t length = sizeof info;
  if (::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &length) != 0)
    return {true, 0, false};
  // Only a side with nothing to send probes regularly. Both may have something if neither reads.
  const bool may_be_jammed = unacknowledged_bytes(socket) > 0 && queued_bytes(socket, SIOCINQ) > 0;
  // Kernels that are emulated may not count.
  return {info.tcpi_state == state_established, info.tcpi_segs_in,
          info.tcpi_segs_in != 0 && !may_be_jammed};
}

int unacknowledged_bytes(int socket) noexcept {
  return queued_bytes(socket, SIOCOUTQ);
}

void set_interest(int epoll, int descriptor, std::uint32_t events, std::uint64_t tag) {
  epoll_event wish{events, {.u64 = tag}};
  if (::epoll_ctl(epoll, EPOLL_CTL_MOD, descriptor, &wish) != 0 &&
      ::epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &wish) != 0)
    fail_with_errno("watch a descriptor");
}

unique_fd new_epoll() {
  unique_fd epoll = open_descriptor([] { return ::epoll_create1(EPOLL_CLOEXEC); });
  if (!epoll)
    fail(errc::system, "cannot create an epoll set: {}", describe_errno(errno));
  return epoll;
}

std::string to_text(const site& place) {
  return format("{} port {}", to_text(place.address), ntohs(place.port));
}

std::string describe_errno(int number) {
  return std::generic_category().message(number) + (number == EMFILE ? "; raise `ulimit -n`" : "");
}

} // namespace missive::net
