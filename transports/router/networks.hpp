#pragma once

#include "transports/net/network.hpp"
#include "transports/net/switchboard.hpp"

#include <array>
#include <optional>

namespace missive {

/// The networks that work on this rank, and the choice among them.
class networks {
public:
  /// Publishes the rank's card. Throws if none works, or one that the user asked for doesn't.
  networks(const net::credentials& own, net::directory& job, doorbell& bell, const settings& tuning,
           bool spans_hosts);

  /// Throws if `MISSIVE_TRANSPORTS` has a word that is neither a network's name nor shm.
  static void check_names(std::string_view list);

  [[nodiscard]] static std::string_view name_of(unsigned number) noexcept;

  /// Null for one that this rank lacks.
  [[nodiscard]] net::network* find(unsigned number) const noexcept { return made_[number].get(); }

  /// The number of the best network to `peer`, who comes to the same answer. Any thread may ask.
  [[nodiscard]] unsigned choose(peer_id peer) const;

  [[nodiscard]] net::switchboard& board() noexcept { return board_; }

private:
  class home final : public net::network_home {
  public:
    home(networks& all, unsigned number) noexcept : all_(all), number_(number) {}

    [[nodiscard]] peer_id self() const noexcept override { return all_.self_; }
    [[nodiscard]] unsigned job_size() const noexcept override { return all_.job_size_; }
    [[nodiscard]] const settings& tuning() const noexcept override { return all_.tuning_; }
    [[nodiscard]] doorbell& bell() noexcept override { return all_.bell_; }
    [[nodiscard]] net::extension& extension_of(unsigned shard) noexcept override {
      return all_.board_.extension_of(number_, shard);
    }
    void report_loss(peer_id peer, std::string_view reason) noexcept override {
      all_.board_.report_loss(peer, reason);
    }
    void report_failure(peer_id peer, std::string_view reason) noexcept override {
      all_.board_.report_failure(peer, reason);
    }
    void say_once(std::string notice) override { all_.notice_ = std::move(notice); }

  private:
    networks& all_;
    unsigned number_;
  };

  void make(unsigned number);
  [[nodiscard]] std::ptrdiff_t count() const noexcept;

  peer_id self_;
  unsigned job_size_;
  settings tuning_;
  net::directory& job_;
  doorbell& bell_;
  net::switchboard board_;
  std::string notice_;
  std::array<std::optional<home>, net::most_networks> homes_;
  std::array<std::unique_ptr<net::network>, net::most_networks> made_;
};

} // namespace missive
