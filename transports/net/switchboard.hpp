#pragma once

#include "transports/net/connector.hpp"
#include "transports/net/extension.hpp"
#include "transports/transport.hpp"

#include <mutex>
#include <thread>

namespace missive::net {

/// The thread that looks after a rank's connections, whatever its program is doing. It makes them,
/// sleeps on the descriptors of idle shards, and ends the job when a peer is lost. It touches no
/// shard, and none of the data. Any thread may call it.
class switchboard final : connector::client {
public:
  /// Listens at once, but answers only after `start`.
  switchboard(credentials own, directory& job, doorbell& bell, std::string_view interfaces,
              std::chrono::seconds patience);
  ~switchboard();

  [[nodiscard]] const std::vector<site>& sites() const noexcept { return sites_; }
  void start();
  /// Answers at these as well. They don't show in `sites`.
  void add_doors(std::vector<listener> doors);

  [[nodiscard]] extension& extension_of(unsigned network, unsigned shard) noexcept {
    return desks_[network * shard_count + shard];
  }

  void set_stage(job_stage stage) noexcept { stage_.store(stage); }
  /// See `network_home::report_loss`.
  void report_loss(peer_id peer, std::string_view reason) noexcept;
  void report_failure(peer_id peer, std::string_view reason) noexcept {
    on_failure(describe_loss(peer, reason));
  }

private:
  class desk final : public extension {
  public:
    desk(switchboard& board, unsigned number) noexcept : board_(board), number_(number) {}

    void dial(peer_id peer) override;
    void give_up(int socket) override;
    void watch(int descriptor) override;
    [[nodiscard]] std::vector<connection> take_connections() override;

    void hand_over(connection made);
    void announce() noexcept;

  private:
    switchboard& board_;
    unsigned number_;
    std::vector<connection> connections_;
  };

  struct open_line {
    peer_id peer;
    unique_fd socket;
    std::uint32_t packets = 0;
    unsigned silent_checks = 0;
    unsigned closed_checks = 0;
  };

  void run() noexcept;
  void on_event(std::uint64_t tag);
  void take_requests();
  void check(open_line& line);
  void wake() noexcept;
  void on_connection(line_name line, unique_fd socket) override;
  void on_failure(std::string_view reason) noexcept override;
  [[nodiscard]] std::string describe_loss(peer_id peer, std::string_view reason) const;

  credentials own_;
  directory& job_;
  doorbell& bell_;
  std::chrono::seconds patience_;
  unique_fd epoll_ = new_epoll();
  unique_fd wakeup_;
  std::vector<site> sites_;
  std::deque<desk> desks_;
  std::atomic<job_stage> stage_{job_stage::running};
  std::atomic<bool> is_stopping_{false};

  /// Guards these three and the desks' connections.
  std::mutex mutex_;
  std::vector<line_name> wanted_;
  std::vector<int> given_up_;
  std::vector<listener> new_doors_;

  // Only the thread uses these.
  std::optional<connector> connector_;
  std::vector<open_line> lines_;

  std::thread thread_;
};

} // namespace missive::net
