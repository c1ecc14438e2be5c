#pragma once

#include "transports/shm/shm_channel.hpp"

#include <memory>
#include <vector>

namespace missive::shm {

/// Polls the few channels that are busy. The writers of all others ring the doorbell, so a poll
/// costs the same however many peers are idle.
class shm_endpoint final : public endpoint {
public:
  shm_endpoint(arena& shared, peer_id self, unsigned shard, std::uint32_t ring_bytes,
               bool kernel_copy, channel_listener& listener);

  void connect(peer_id peer) override;
  bool poll() override;
  void arm() override;

private:
  void answer_callers();
  void stop_polling_idle_channels();
  void drop_rung_channels();

  doorbell& bell_;
  /// The polled channels, and those that have rung and may still hold frames.
  std::vector<shm_channel*> listed_;
  std::size_t polled_count_ = 0;
  std::size_t first_ = 0;
  std::uint16_t polls_ = 0;

  channel_home home_;
  channel_listener& listener_;
  /// By peer; empty until the first is opened.
  std::vector<std::unique_ptr<shm_channel>> channels_;
  std::vector<shm_channel*> opened_;
};

} // namespace missive::shm
