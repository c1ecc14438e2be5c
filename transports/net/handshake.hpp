#pragma once

#include "transports/net/directory.hpp"

#include <cstdint>
#include <optional>

// How two ranks prove themselves to each other on a new socket:
//
//   caller    greeting: a fixed word and a random number
//   answerer  greeting
//   caller    introduction, signed with the answerer's secret over both random numbers
//   answerer  introduction, or zeros if the caller's signature is wrong
//
// That secret is the job's, or between jobs a process's or a port's own.
// All of these have a fixed size, and no version may change them. Nothing in an introduction is
// looked at until its signature has been checked.

namespace missive::net {

/// Names a connection, from one of its ends.
struct line_name {
  peer_id peer;
  std::uint8_t network;
  std::uint8_t shard;

  friend auto operator<=>(const line_name&, const line_name&) = default;
};

/// In place of a network's number: the caller sends one question, and gets `directory::answer`.
inline constexpr std::uint8_t enquiry_line = 255;

class handshake {
public:
  enum class state : std::uint8_t {
    pending,
    /// The other side knows the secret. The caller must still check who it is.
    proven,
    /// The other side isn't part of this job.
    foreign,
    /// The connection ended, and `failure` says how.
    broken,
  };

  /// With `wanted` it calls, and without it answers. `own` must outlive it.
  handshake(const credentials& own, std::optional<line_name> wanted);
  /// Calls a process that has another secret.
  handshake(const credentials& own, line_name wanted, const bits128& secret);

  /// Does what is possible without blocking, once `socket` has connected or failed to.
  state advance(int socket);

  [[nodiscard]] bool was_greeted() const noexcept { return received_ >= sizeof(greeting); }
  [[nodiscard]] const std::string& failure() const noexcept { return failure_; }

  // Once it is proven.

  [[nodiscard]] line_name line() const noexcept;
  [[nodiscard]] process_name name() const noexcept { return {theirs_.who.job, theirs_.who.from}; }
  [[nodiscard]] bool is_meant_for_us() const noexcept { return theirs_.who.to == own_.self; }
  [[nodiscard]] std::string_view version() const noexcept;
  [[nodiscard]] std::string_view path() const noexcept;

private:
  struct greeting {
    std::array<char, 8> word;
    bits128 nonce;
  };

  struct introduction {
    std::array<char, 64> version;
    std::array<char, 248> path;
    std::uint64_t job;
    peer_id from;
    peer_id to;
    std::uint32_t network;
    std::uint32_t shard;
    bits128 signature;
  };

  struct transcript {
    greeting hello;
    introduction who;
  };

  [[nodiscard]] bits128 sign(introduction who, bool by_caller) const noexcept;
  [[nodiscard]] introduction introduce(line_name line) const noexcept;
  [[nodiscard]] state on_greeting(int socket);
  [[nodiscard]] state on_introduction(int socket);
  template <class Record>
  [[nodiscard]] state send(int socket, const Record& record, state next);

  const credentials& own_;
  bits128 secret_;
  std::optional<line_name> wanted_;
  greeting hello_;
  bool has_started_ = false;
  transcript theirs_{};
  std::size_t received_ = 0;
  std::string failure_;
};

} // namespace missive::net
