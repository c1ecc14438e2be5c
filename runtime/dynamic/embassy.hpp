#pragma once

#include "runtime/dynamic/strangers.hpp"
#include "transports/net/network.hpp"
#include "transports/net/switchboard.hpp"

namespace missive {

class foreign_endpoint;

/// This process's way to those of other jobs: sockets, a secret and a switchboard of their own. It
/// is made when the first is met, and lasts until the process ends. Any thread may call it.
class embassy final : net::network_home {
public:
  [[nodiscard]] static embassy& open();
  /// Null before `open`.
  [[nodiscard]] static embassy* find() noexcept;

  [[nodiscard]] strangers& known() noexcept { return known_; }

  /// It listens on loopback alone until a card is wanted `for_other_hosts`.
  [[nodiscard]] calling_card card(bool for_other_hosts);

  /// See `take_leave_of_other_jobs`.
  void take_leave();
  [[nodiscard]] bool has_taken_leave() const noexcept { return has_taken_leave_.load(); }

private:
  embassy();
  virtual ~embassy() = default;

  [[nodiscard]] peer_id self() const noexcept override;
  [[nodiscard]] unsigned job_size() const noexcept override;
  [[nodiscard]] const settings& tuning() const noexcept override;
  [[nodiscard]] doorbell& bell() noexcept override;
  [[nodiscard]] net::extension& extension_of(unsigned shard) noexcept override {
    return board_.extension_of(0, shard);
  }
  void report_loss(peer_id peer, std::string_view reason) noexcept override {
    board_.report_loss(peer, reason);
  }
  void report_failure(peer_id peer, std::string_view reason) noexcept override {
    board_.report_failure(peer, reason);
  }
  void say_once(std::string notice) override;

  strangers known_;
  std::mutex card_mutex_;
  calling_card card_;
  net::switchboard board_;
  std::array<foreign_endpoint*, shard_count> endpoints_{};
  std::atomic<bool> has_taken_leave_{false};
};

} // namespace missive
