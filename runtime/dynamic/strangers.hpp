#pragma once

#include "runtime/startup/job.hpp"
#include "transports/net/card.hpp"
#include "transports/net/directory.hpp"

#include <deque>
#include <map>
#include <mutex>

namespace missive {

/// All that it takes to call a process of another job.
struct calling_card {
  std::uint64_t machine = 0;
  net::bits128 secret{};
  std::array<char, 64> host{};
  /// Each ends with the first whose port is 0.
  std::array<net::site, 4> loopback{};
  std::array<net::site, net::card::most_sites> elsewhere{};
};

/// The processes of other jobs that this one has heard of. They are numbered in that order, after
/// its own job's ranks. Any thread may call it.
class strangers final : public net::directory {
public:
  explicit strangers(job& own) noexcept
      : job_(own), first_(static_cast<peer_id>(own.info().size)) {}

  [[nodiscard]] peer_id meet(process_name name, const calling_card& card);

  [[nodiscard]] process_name name_of(peer_id peer) const noexcept { return copy_of(peer).name; }

  /// Counts the communicators that have `peer`.
  void add_ties(peer_id peer, int change) noexcept;
  /// It has begun to finalize, and may exit once it owes this process nothing.
  void note_farewell(peer_id peer) noexcept;
  [[nodiscard]] bool has_left(peer_id peer) const noexcept;

  [[nodiscard]] bool depends_on(peer_id peer) const override;
  [[nodiscard]] std::optional<net::foreign_peer> find_foreign(peer_id peer) const override;
  [[nodiscard]] std::optional<peer_id> admit(process_name name) override;
  [[nodiscard]] std::string look_up(peer_id peer) override;
  [[nodiscard]] std::string host_name(peer_id peer) const override;
  [[nodiscard]] std::string describe(peer_id peer) const override;
  void end_job(std::string_view reason) noexcept override;

private:
  struct stranger {
    [[nodiscard]] bool is_connected() const noexcept { return ties > 0 && !has_left; }

    process_name name;
    /// Empty if it has called before we were told of it.
    calling_card card{};
    int ties = 0;
    bool has_left = false;
  };

  // Cards travel in messages, and hosts have no numbers that all jobs agree on.
  void publish(std::string_view /*card*/) override {}
  [[nodiscard]] unsigned host_of(peer_id /*peer*/) const noexcept override { return 0; }

  [[nodiscard]] stranger copy_of(peer_id peer) const noexcept;

  job& job_;
  peer_id first_;
  mutable std::mutex mutex_;
  std::deque<stranger> known_;
  std::map<process_name, peer_id> numbers_;
};

} // namespace missive
