#pragma once

#include "base/settings.hpp"
#include "transports/net/extension.hpp"
#include "transports/transport.hpp"

#include <memory>
#include <string>
#include <string_view>

// A network is a transport that reaches other hosts. The router makes one of each kind in its
// table (transports/router/networks.cpp), publishes their addresses, and gives each peer to the
// first that reaches it. A job on one host makes none, unless `MISSIVE_TRANSPORTS` leaves out shm.

namespace missive::net {

/// What a network is given when it is made. It outlives the network. Any thread may call it.
class network_home {
public:
  [[nodiscard]] virtual peer_id self() const noexcept = 0;
  [[nodiscard]] virtual unsigned job_size() const noexcept = 0;
  [[nodiscard]] virtual const settings& tuning() const noexcept = 0;
  [[nodiscard]] virtual doorbell& bell() noexcept = 0;

  /// This network's connections and wake-ups for one shard.
  [[nodiscard]] virtual extension& extension_of(unsigned shard) noexcept = 0;

  /// Ends the job with "rank 0 on a lost rank 1 on b: <reason>". Returns if this rank has
  /// finalized, or if the peer may have: the caller then discards what it has for that peer.
  virtual void report_loss(peer_id peer, std::string_view reason) noexcept = 0;
  /// The same for a peer whose process is known to live, so that finalizing explains nothing.
  virtual void report_failure(peer_id peer, std::string_view reason) noexcept = 0;

  /// Tells the user of lost speed, in one line for all ranks. Only while the network is made.
  virtual void say_once(std::string notice) = 0;

protected:
  ~network_home() = default;
};

class network {
public:
  virtual ~network() = default;

  /// What peers pass to `reaches`: at most 64 bytes, of any value.
  [[nodiscard]] virtual std::string address() const { return {}; }

  /// Whether to use this network for a peer that has it too. Both ranks must come to the same
  /// answer. Any thread may call it.
  [[nodiscard]] virtual bool reaches(std::string_view /*peer_address*/) const { return true; }

  /// Called for every shard at start-up, so it should cost little. Beyond `endpoint`'s contract:
  /// - it never answers the doorbell, which the router does before each poll;
  /// - while it is armed and its extension has no news, `poll` makes next to no system calls;
  /// - while it isn't armed, the router sees to it that the background thread arms it once the
  ///   program stops polling. An armed endpoint's news then counts as a nudge.
  [[nodiscard]] virtual std::unique_ptr<endpoint> open(unsigned shard,
                                                       channel_listener& listener) = 0;
};

/// Throws an `error` with the reason if the network can't work here. That ends the job if the user
/// named it in `MISSIVE_TRANSPORTS`; otherwise the rank does without it.
using network_maker = std::unique_ptr<network> (*)(network_home& home);

} // namespace missive::net
