#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// What a rank tells mpiexec for --profile and --trace. Times are in nanoseconds.

namespace missive::recording {

/// Set by mpiexec, to the sum of these two.
inline constexpr const char* variable = "MISSIVE_RECORDING";
inline constexpr std::uint8_t profile = 1;
inline constexpr std::uint8_t trace = 2;

enum class activity_kind : std::uint8_t { call, handler, gpu, send, receive };

struct tally {
  std::uint64_t count = 0;
  std::uint64_t time = 0;
  /// The part of `time` in which there was nothing to do.
  std::uint64_t waiting = 0;

  void operator+=(const tally& more) noexcept {
    count += more.count;
    time += more.time;
    waiting += more.waiting;
  }
};

struct traffic {
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;

  void operator+=(const traffic& more) noexcept {
    messages += more.messages;
    bytes += more.bytes;
  }
};

/// What has happened since a rank's last report.
struct totals {
  /// Summed over the threads that made calls or ran actors.
  std::uint64_t lifetime = 0;
  std::uint64_t waiting = 0;
  std::map<std::string, tally> calls;
  std::map<std::string, tally> handlers;
  std::map<std::uint32_t, traffic> by_peer;
  /// By the number of bits in a message's size.
  std::map<std::uint8_t, traffic> by_size;
  std::map<std::string, traffic> by_transport;
};

struct event {
  activity_kind kind;
  /// Of an activity, the index of its name. Of a message, the other end: a send's by its rank in
  /// the job, a receive's by its rank in the communicator.
  std::uint32_t subject;
  std::uint32_t tag;
  /// Since 1970.
  std::uint64_t start;
  /// A message has none, and here the number that is the same at both ends.
  std::uint64_t duration;
  std::uint64_t bytes;
};

struct report {
  /// They continue the names of the rank's earlier reports.
  std::vector<std::string> names;
  std::uint32_t thread = 0;
  std::vector<event> events;
  /// How many more were left out, since the rank had reached its limit.
  std::uint64_t dropped = 0;
  totals sums;
};

void fields(auto& archive, tally& one) {
  archive(one.count, one.time, one.waiting);
}

void fields(auto& archive, traffic& one) {
  archive(one.messages, one.bytes);
}

void fields(auto& archive, event& one) {
  archive(one.kind, one.subject, one.tag, one.start, one.duration, one.bytes);
}

void fields(auto& archive, report& one) {
  totals& sums = one.sums;
  archive(one.names, one.thread, one.events, one.dropped, sums.lifetime, sums.waiting, sums.calls,
          sums.handlers, sums.by_peer, sums.by_size, sums.by_transport);
}

} // namespace missive::recording
