#pragma once

// What a rank says of itself when its launcher asks. mpiexec and `missive inspect` read it too.

#include "runtime/startup/record.hpp"
#include "runtime/startup/wire.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace missive::diagnostics {

enum class detail : std::uint8_t {
  /// Only what a verdict needs.
  brief = 1,
  full,
  /// Only the names and source lines for its last full answer, which need its debug information.
  named,
};

/// A launcher's question, which fits in a word of the rank's doorbell and is never zero there.
struct summons {
  [[nodiscard]] std::uint32_t word() const noexcept {
    return survey << 2 | static_cast<std::uint32_t>(wanted);
  }
  [[nodiscard]] static summons from_word(std::uint32_t word) noexcept {
    return {word >> 2, static_cast<detail>(word & 3)};
  }

  std::uint32_t survey = 0;
  detail wanted = detail::brief;
};

enum class activity : std::uint8_t {
  // Its launcher knows these.
  starting,
  finalized,
  exited,
  stopped,
  unresponsive,
  // The rank itself says these.
  running,
  /// Running, and calling the runtime.
  polling,
  /// A thread sleeps in a call, but others run or something is on its way.
  waiting,
  /// Nothing in the process will act by itself, unless there is a `doubt`.
  blocked,
};

/// A posted receive, a message that no receive has matched, or a send that waits for one.
struct message_note {
  /// The communicator's, also if the message belongs to one of its collectives.
  std::uint64_t context = 0;
  bool is_collective = false;
  /// The other end's rank in the job, if known, and in the communicator. A wildcard has neither.
  std::optional<int> peer;
  std::optional<int> member;
  std::optional<int> tag;
  std::uint64_t bytes = 0;
  /// A thread is known to wait for just this one.
  bool is_awaited = false;
};

struct message_list {
  /// At most this many are described, those that are awaited first.
  static constexpr std::size_t longest = 32;

  std::uint64_t total = 0;
  std::vector<message_note> notes;
};

/// A thread that sleeps in a call.
struct wait_note {
  /// Where the call was made, as a file and an offset.
  std::string caller;
  /// The same for the outermost of Missive's own frames.
  std::string callee;
  bool is_mpi = false;
  /// These two are empty unless the rank was asked for `detail::named`.
  std::string call;
  std::string source;
  /// The context of the communicator in whose collective it waits.
  std::optional<std::uint64_t> collective;
  /// Whether its collective, or the messages that are marked as awaited, are all that it wants.
  bool is_specific = false;
};

struct team_note {
  std::uint64_t context = 0;
  std::string name;
  int size = 0;
  /// How many collectives this rank has started on it.
  std::uint32_t collectives = 0;
  /// Whether a nonblocking one is still under way.
  bool has_pending = false;
};

/// The name of the communicator on which ranks wait for each other when they finalize.
inline constexpr std::string_view farewell_name = "the end of the job";

/// In bytes of messages, each with its envelope.
struct traffic_note {
  int peer = 0;
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

struct testimony {
  int rank = 0;
  int process = 0;
  activity state = activity::unresponsive;
  /// Why a blocked rank might yet go on by itself; empty if it can't.
  std::string doubt;
  /// Two testimonies of a blocked rank have the same if nothing happened in it between them.
  std::uint64_t fingerprint = 0;
  /// Bytes that it has given to networks, and taken from them.
  std::uint64_t network_sent = 0;
  std::uint64_t network_received = 0;

  // The rest is empty in a brief one.
  std::vector<wait_note> waits;
  message_list receives;
  message_list sends;
  message_list unexpected;
  std::vector<team_note> teams;
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  /// With the busiest peers.
  std::vector<traffic_note> traffic;
};

/// Names the socket at which mpiexec takes inspections. It has the launcher's process id in it, so
/// that a job can be found without disturbing any other.
[[nodiscard]] constexpr std::uint64_t inspection_address(std::uint64_t job,
                                                         pid_t launcher) noexcept {
  return job << 32 | static_cast<std::uint32_t>(launcher);
}
[[nodiscard]] constexpr pid_t launcher_at(std::uint64_t address) noexcept {
  return static_cast<pid_t>(address & INT32_MAX);
}

/// What mpiexec answers to `missive inspect`, after its `wire::version`.
struct inspection {
  /// For each rank.
  std::vector<testimony> ranks;
  std::vector<std::string> hosts;
  std::vector<std::string> findings;
  /// All of it, for people.
  std::string text;
};

void fields(auto& archive, message_note& note) {
  archive(note.context, note.is_collective, note.peer, note.member, note.tag, note.bytes,
          note.is_awaited);
}

void fields(auto& archive, message_list& list) {
  archive(list.total, list.notes);
}

void fields(auto& archive, wait_note& note) {
  archive(note.caller, note.callee, note.is_mpi, note.call, note.source, note.collective,
          note.is_specific);
}

void fields(auto& archive, team_note& note) {
  archive(note.context, note.name, note.size, note.collectives, note.has_pending);
}

void fields(auto& archive, traffic_note& note) {
  archive(note.peer, note.sent, note.received);
}

void fields(auto& archive, testimony& said) {
  archive(said.rank, said.process, said.state, said.doubt, said.fingerprint, said.network_sent,
          said.network_received, said.waits, said.receives, said.sends, said.unexpected, said.teams,
          said.sent, said.received, said.traffic);
  record_reader::require(said.state <= activity::blocked);
}

void fields(auto& archive, inspection& whole) {
  archive(whole.ranks, whole.hosts, whole.findings, whole.text);
  record_reader::require(whole.hosts.size() == whole.ranks.size());
}

[[nodiscard]] constexpr const char* name_of(activity state) noexcept {
  constexpr std::array names{"starting", "finalized", "exited",  "stopped", "unresponsive",
                             "running",  "polling",   "waiting", "blocked"};
  return names[static_cast<std::size_t>(state)];
}

// A connection carries one text, in packets, and then closes.

/// Takes what it has sent off `rest`. Returns false, with `errno` set, unless that was all.
inline bool send_pieces(int socket, std::string_view& rest) noexcept {
  for (; !rest.empty(); rest.remove_prefix(std::min(rest.size(), wire::longest_text)))
    if (!wire::send(socket, wire::kind::piece, 0, rest))
      return false;
  return true;
}

/// Adds what has arrived to `text`, and returns whether the connection has closed.
inline bool receive_pieces(int socket, std::string& text) {
  for (;;) {
    const wire::message next = wire::receive(socket);
    if (next.what != wire::kind::piece)
      return next.what != wire::kind::nothing;
    text += next.text;
  }
}

} // namespace missive::diagnostics
