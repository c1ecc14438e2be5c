#pragma once

// How groups that have no communicator in common come to an intercommunicator. Where there is a
// `local`, all its members call, only the root's other arguments count, and all throw if it does.

#include "runtime/communicators/communicator.hpp"
#include "transports/net/parley.hpp"

#include <memory>

namespace missive {

/// Sockets at which this process can be called by whoever knows `secret`.
class port {
public:
  port(const net::bits128& secret, bool for_other_hosts);

  /// With the secret, it is enough to call the port.
  [[nodiscard]] const std::string& address() const noexcept { return address_; }
  [[nodiscard]] unique_fd await_caller(const net::vigil& meanwhile) {
    return reception_.await_caller(meanwhile);
  }

private:
  std::string address_;
  net::reception reception_;
};

/// Returns once the port's owner has accepted the call.
[[nodiscard]] unique_fd call_port(std::string_view address, const net::bits128& secret,
                                  const net::vigil& meanwhile);

/// Meets the group whose root is at the other end of the socket that `reach` gives this one's.
[[nodiscard]] ref<communicator> meet(communicator& local, int root,
                                     const std::function<unique_fd()>& reach);

/// A port's name includes its secret.
[[nodiscard]] std::string open_port();
void close_port(std::string_view name);
[[nodiscard]] unique_fd call_named_port(std::string_view name, std::chrono::seconds limit);

[[nodiscard]] ref<communicator> accept_at(communicator& local, int root, std::string_view name);

/// Meets the process at the other end of a stream socket, and leaves nothing unread in it.
[[nodiscard]] ref<communicator> join_over(rank_actor& actor, int socket);

} // namespace missive
