#pragma once

#include "base/unique_fd.hpp"
#include "transports/net/network.hpp"
#include "transports/tcp/tcp_channel.hpp"

#include <unordered_map>
#include <vector>

namespace missive::tcp {

/// Asks the kernel at every poll only while there is traffic. After that it leaves its sockets to
/// the switchboard, so that a rank whose shared memory is busy doesn't pay for them.
class tcp_endpoint final : public endpoint {
public:
  tcp_endpoint(net::network_home& home, unsigned shard, channel_listener& listener);

  void connect(peer_id peer) override;
  bool poll() override;
  void arm() override;
  [[nodiscard]] bool is_flushed() override;

  /// Whether the connection to `peer` has ended, and all that came over it has been delivered.
  [[nodiscard]] bool has_ended(peer_id peer) const { return channels_.at(peer)->is_closed(); }

  // For its channels.

  /// Has the next poll call `end_burst`.
  void note_burst(tcp_channel& sender) { bursts_.push_back(&sender); }
  /// Sees to it that a poll comes soon, even if the program makes no further call, or else
  /// returns false.
  [[nodiscard]] bool promises_poll() noexcept {
    if (!has_background_thread_)
      return false;
    armed_.store(false, std::memory_order_relaxed);
    bell_.nudge(shard_);
    return true;
  }
  void expect_traffic() noexcept { eager_polls_ = polls_after_traffic; }
  void update_interest(tcp_channel& changed) noexcept;
  void give_up(int socket) { switchboard_.give_up(socket); }
  void report_loss(peer_id peer, std::string_view reason) noexcept {
    home_.report_loss(peer, reason);
  }

private:
  /// A few hundred microseconds: several round trips of a data centre's network.
  static constexpr unsigned polls_after_traffic = 2048;

  [[nodiscard]] tcp_channel& channel_to(peer_id peer);
  void take_connections();
  void set_watched(bool watched) noexcept;
  void end_bursts() noexcept;
  bool read(tcp_channel& source);
  bool read_leftovers();
  bool ask_kernel();

  net::network_home& home_;
  net::extension& switchboard_;
  doorbell& bell_;
  unsigned shard_;
  bool has_background_thread_;
  channel_listener& listener_;

  /// How many more polls ask the kernel if they all find nothing.
  unsigned eager_polls_ = 0;
  std::uint8_t lazy_polls_ = 0;
  bool is_watched_ = false;
  std::vector<tcp_channel*> bursts_;
  std::vector<tcp_channel*> unread_;
  /// The channel, if just one has a socket. Reading that at once saves asking which is ready.
  tcp_channel* only_ = nullptr;
  unique_fd epoll_;
  std::unordered_map<peer_id, std::unique_ptr<tcp_channel>> channels_;
};

} // namespace missive::tcp
