#pragma once

// Under `mpiexec --survive`, what ranks and hosts tell mpiexec, and what it tells them in return.
// It has one order for all that it tells, so ranks that hear a decision know of the same deaths.

#include "base/unique_fd.hpp"

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace missive {

/// What one rank gives to an agreement, or what the survivors have given together.
struct ballot {
  /// Combined with "and".
  std::uint64_t bits = UINT64_MAX;
  /// The smallest counts.
  std::uint64_t least = UINT64_MAX;
  /// Added up, element by element.
  std::vector<std::uint64_t> sums{};

  void include(const ballot& other);
};

struct notice {
  enum class kind : std::uint8_t { death, revocation, vote, decision };

  kind what = kind::death;
  /// Who died or votes.
  int rank = 0;
  /// The exit status of a death, the context that is revoked, or the name of an agreement.
  std::uint64_t key = 0;
  /// Whom it concerns. A death concerns all.
  std::vector<int> members{};
  ballot contents{};
  /// How the rank died.
  std::string cause{};
};

void fields(auto& archive, notice& news) {
  archive(news.what, news.rank, news.key, news.members, news.contents.bits, news.contents.least,
          news.contents.sums, news.cause);
}

/// One end of the socket over which a rank and its keeper exchange notices. It blocks if the socket
/// does. One thread may send while another receives.
class notice_line {
public:
  /// What is sent before this waits for it.
  void attach(unique_fd socket) noexcept { socket_ = std::move(socket); }
  [[nodiscard]] int socket() const noexcept { return socket_.get(); }

  void send(const notice& news);
  /// Writes what found no room before.
  void flush();
  [[nodiscard]] bool has_unsent() const noexcept { return !unsent_.empty(); }

  /// Nothing if no more has arrived, or the line `is_closed`.
  [[nodiscard]] std::optional<notice> receive();
  [[nodiscard]] bool is_closed() const noexcept { return is_closed_; }

private:
  unique_fd socket_;
  /// Each fits a packet, and an empty one ends a notice.
  std::deque<std::string> unsent_;
  std::string arrived_;
  bool is_closed_ = false;
};

} // namespace missive
