#pragma once

#include "base/unique_fd.hpp"
#include "transports/net/card.hpp"

#include <chrono>

// What the switchboard asks of the kernel. No socket blocks, or survives an `exec`.

namespace missive::net {

/// For `listen_on`.
inline constexpr std::string_view loopback_only = "127.0.0.1,::1";

struct listener {
  unique_fd socket;
  site place;
};

/// Listens on each of this host's addresses that `interfaces`, a list of interface names and
/// addresses, selects. An empty list selects all but loopback, or that if there is nothing else.
[[nodiscard]] std::vector<listener> listen_on(std::string_view interfaces);

/// These two return an invalid descriptor, with `errno` set, on failure. The kernel breaks their
/// sockets once the other host has not answered for `patience`.
[[nodiscard]] unique_fd start_connecting(const site& place, std::chrono::seconds patience);
[[nodiscard]] unique_fd accept_from(const listener& door, std::chrono::seconds patience);

/// Readies a connection for data. That ends the kernel's deadline, which would also break a
/// connection whose peer merely doesn't read.
void put_in_service(int socket) noexcept;

struct pulse {
  bool is_open;
  /// The count of packets from the other host. An idle connection gets a few within `patience`.
  std::uint32_t packets;
  /// Whether silence would mean that the other host is gone.
  bool expects_packets;
};

[[nodiscard]] pulse take_pulse(int socket) noexcept;

/// The bytes that were written to `socket` and that the other host hasn't acknowledged.
[[nodiscard]] int unacknowledged_bytes(int socket) noexcept;

/// Adds `descriptor` to an epoll set, or changes what it is there for.
void set_interest(int epoll, int descriptor, std::uint32_t events, std::uint64_t tag);
[[nodiscard]] unique_fd new_epoll();

[[nodiscard]] std::string to_text(const site& place);
/// The text of an `errno`, with advice if there is any.
[[nodiscard]] std::string describe_errno(int number);

} // namespace missive::net
