#pragma once

#include "base/unique_fd.hpp"
#include "transports/verbs/verbs_channel.hpp"

namespace missive::verbs {

/// One shard's reliable connections. It takes nothing from the device until it has a peer.
class verbs_endpoint final : public endpoint {
public:
  verbs_endpoint(device& nic, unsigned shard, channel_listener& listener) noexcept;

  void connect(peer_id peer) override;
  bool poll() override;
  void arm() override;
  [[nodiscard]] bool is_flushed() override;

private:
  void set_up(peer_id first_peer);
  verbs_channel& channel_to(peer_id peer);
  void watch(int descriptor, verbs_channel* shaking_hands);
  void handle_news();
  bool receive();
  void resume_channels();

  device& nic_;
  unsigned shard_;
  channel_listener& listener_;
  net::extension& extension_;
  std::unique_ptr<channel_home> home_;
  /// An epoll set of the completion channel and the control connections that are in use.
  unique_fd watched_;
  std::unordered_map<peer_id, verbs_channel> channels_;
  std::vector<verbs_channel*> resuming_;
};

} // namespace missive::verbs
