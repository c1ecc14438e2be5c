#pragma once

#include "transports/address.hpp"
#include "transports/net/siphash.hpp"
#include "transports/process_name.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace missive::net {

/// Who a rank is, to its peers.
struct credentials {
  peer_id self;
  unsigned job_size;
  bits128 secret;
  /// Of this copy of the library.
  std::string path;
  /// Ranks talk only if theirs are equal.
  std::string version;
  /// Its job's id, if it shows these to processes of other jobs.
  std::uint64_t job = 0;
};

/// What it takes to call a process of another job.
struct foreign_peer {
  process_name name;
  bits128 secret;
};

/// What the networks need of whatever launched the job. Any thread may call it.
class directory {
public:
  virtual ~directory() = default;

  /// Every rank calls this once, at start-up. It may wait for the others to.
  virtual void publish(std::string_view card) = 0;
  [[nodiscard]] virtual std::string look_up(peer_id peer) = 0;

  /// Hosts are numbered from 0.
  [[nodiscard]] virtual unsigned host_of(peer_id peer) const noexcept = 0;
  [[nodiscard]] virtual std::string host_name(peer_id peer) const = 0;

  /// Only a test's directory returns.
  virtual void end_job(std::string_view reason) noexcept = 0;

  [[nodiscard]] virtual std::string describe(peer_id peer) const {
    return "rank " + std::to_string(peer) + " on " + host_name(peer);
  }

  /// Whether the job goes on when a rank dies, and whether the launcher has said so of `peer`.
  [[nodiscard]] virtual bool outlives_ranks() const noexcept { return false; }
  [[nodiscard]] virtual bool has_died(peer_id /*peer*/) const noexcept { return false; }

  /// Answers a rank that has called on the `enquiry_line`.
  [[nodiscard]] virtual std::string answer(std::string_view /*question*/) { return {}; }

  // For a directory of other jobs' processes.

  [[nodiscard]] virtual std::optional<foreign_peer> find_foreign(peer_id) const { return {}; }
  /// The number of a process that has proved to know this one's secret.
  [[nodiscard]] virtual std::optional<peer_id> admit(process_name) { return {}; }
  /// Whether the job must end if `peer` does.
  [[nodiscard]] virtual bool depends_on(peer_id /*peer*/) const { return true; }
};

} // namespace missive::net
