#pragma once

// Conversations that a thread holds by itself, before there is a channel or instead of one.
// All of these throw `errc::peer_failed` with the cause, or `errc::system` for want of descriptors.

#include "transports/net/handshake.hpp"
#include "transports/net/sockets.hpp"

#include <functional>
#include <list>

namespace missive::net {

/// Called every few hundredths of a second during a wait. It throws to give up.
using vigil = std::function<void()>;

/// Reads and writes a stream socket that it doesn't own, and never more than it is asked to.
class parley {
public:
  parley(int socket, vigil meanwhile) noexcept
      : socket_(socket), meanwhile_(std::move(meanwhile)) {}

  /// Sends `own` while it receives `wanted` bytes, or with `to_end` all that come, up to that many.
  std::string transfer(std::string_view own, std::size_t wanted, bool to_end = false);

  /// Both sides call it, and each gets what the other gave.
  [[nodiscard]] std::string swap(std::string_view own);

  /// Sends the last that this side has to say, and reads until the other has finished too.
  [[nodiscard]] std::string ask(std::string_view question);

private:
  int socket_;
  vigil meanwhile_;
};

/// Calls all `sites` at once, and returns the first socket at which somebody proves to know
/// `own.secret`. Gives up when nobody listens at any of them, or the version differs.
[[nodiscard]] unique_fd call(const std::vector<site>& sites, const credentials& own, line_name line,
                             std::chrono::seconds patience, const vigil& meanwhile);

/// Answers `call`, but only while a thread waits for a caller. One thread at a time may use it.
class reception {
public:
  reception(std::vector<listener> doors, credentials own, std::chrono::seconds patience) noexcept
      : doors_(std::move(doors)), own_(std::move(own)), patience_(patience) {}

  /// Returns a caller that knows the secret, has our version, and has then sent one byte. That is
  /// its promise not to give up any more.
  [[nodiscard]] unique_fd await_caller(const vigil& meanwhile);

private:
  struct caller {
    unique_fd socket;
    handshake proof;
  };

  [[nodiscard]] bool commits(caller& proven, const vigil& meanwhile);

  std::vector<listener> doors_;
  credentials own_;
  std::chrono::seconds patience_;
  /// Unproven, oldest first.
  std::list<caller> callers_;
};

} // namespace missive::net
