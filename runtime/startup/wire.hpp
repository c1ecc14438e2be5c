#pragma once

// What a rank and its job's server say to each other, over a Unix socket with an abstract name.

#include "base/unique_fd.hpp"

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace missive::wire {

/// `hello` and `refusal` keep their form in every version, so that any two can say that they
/// differ.
enum class kind : std::uint8_t {
  /// Rank to server: `number` is the rank; the text is that of its `build`.
  hello,
  /// Server to rank: the text says why it may not join.
  refusal,
  /// Server to rank: the next piece of the job's encoded `job_layout`.
  layout,
  /// Server to rank: its app number, crowding and launcher, encoded, with the host's memory.
  welcome,
  /// Rank to server: the text is its own. Server to rank: the text is that of rank `number`.
  address,
  /// Rank to server: asks for the address of rank `number`.
  lookup,
  /// Rank to server: it may exit now; or, if `number` is 1, no longer.
  leave,
  /// Rank to server: `number` is the exit status, and the text is the reason.
  abort,
  /// To whoever is to start a launcher, and from there to that: the socket that it shall serve.
  spawn,
  /// A part of a text that ends with the connection: a testimony, or an inspection.
  piece,
  /// Rank to server: the next piece of a `recording::report`. An empty one ends it.
  recording,
  /// Rank to server: the socket over which it wants to exchange notices.
  notices,
  /// Never sent: the other side has closed the connection.
  closed,
  /// Never sent: nothing has arrived yet on a socket that doesn't block.
  nothing,
};

struct message {
  kind what = kind::nothing;
  int number = 0;
  std::string text;
  unique_fd attachment;
};

inline constexpr std::size_t longest_text = 12288;

/// Both sides must have the same. Raise its last number whenever anything changes that processes
/// say to each other or share: here, between mpiexec and its agents, or in a transport.
extern const std::string_view version;

/// Which Missive a process runs. The form of `text` is the same in every version.
struct build {
  std::string version;
  std::string host;
  /// The file that the code was loaded from.
  std::string path;

  [[nodiscard]] static build own();
  /// What is missing from `text` stays empty.
  [[nodiscard]] static build from_text(std::string_view text);
  [[nodiscard]] std::string text() const;
};

/// Tells the user that two processes of a job run different versions.
[[nodiscard]] std::string describe_mismatch(std::string_view one, const build& its,
                                            std::string_view other, const build& others);

/// What a socket is for. The server never accepts on the lifeline, so all that can happen to a
/// connection to it is that it breaks when the server dies. A claim only holds its name. mpiexec
/// takes ranks' testimonies and users' inspections at ports of their own. A `name` is that of a
/// published service, and has a digest in place of the id.
enum class port : std::uint8_t { service, lifeline, claim, name, testimony, inspection };

/// Invalid, with `errno` set, on failure.
[[nodiscard]] unique_fd bind(std::uint64_t job_id, port which);

/// A listening socket that doesn't block.
[[nodiscard]] unique_fd listen(std::uint64_t job_id, port which);

/// Invalid, with `errno` set, on failure. Connecting to the lifeline never blocks.
[[nodiscard]] unique_fd connect(std::uint64_t job_id, port which);

/// Two sockets of `type` that are connected to each other.
[[nodiscard]] std::pair<unique_fd, unique_fd> open_pair(int type);

/// Has the kernel kill this process as soon as anything happens to `socket`, if it can.
void die_with(int socket) noexcept;

/// Who is at the other end; the pid is 0 and the uid nobody's if `socket` isn't a Unix socket.
[[nodiscard]] ucred peer_of(int socket) noexcept;

/// Returns false, with `errno` set, on failure. Cuts a text short at `longest_text`.
bool send(int socket, kind what, int number = 0, std::string_view text = {},
          int attachment = -1) noexcept;

[[nodiscard]] message receive(int socket);

} // namespace missive::wire
