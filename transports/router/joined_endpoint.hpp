#pragma once

#include "transports/transport.hpp"

#include <algorithm>
#include <vector>

namespace missive {

/// Drives an endpoint that answers the doorbell together with those of networks, which don't.
class joined_endpoint : public endpoint {
public:
  bool poll() final {
    bool happened = first_->poll();
    for (endpoint* way : networks_) {
      happened |= way->poll();
      // No peer can nudge a rank through a network that nobody watches.
      if (!way->is_armed())
        bell_.nudge(shard_);
    }
    return happened;
  }

  void arm() final {
    first_->arm();
    for (endpoint* way : networks_)
      way->arm();
  }

  [[nodiscard]] bool is_armed() const noexcept final {
    return first_->is_armed() && std::ranges::all_of(networks_, &endpoint::is_armed);
  }

  [[nodiscard]] bool is_flushed() final {
    const auto flushed = std::ranges::count_if(networks_, &endpoint::is_flushed);
    return first_->is_flushed() && flushed == std::ssize(networks_);
  }

protected:
  joined_endpoint(doorbell& bell, unsigned shard) noexcept : bell_(bell), shard_(shard) {}

  std::unique_ptr<endpoint> first_;
  std::vector<endpoint*> networks_;

private:
  doorbell& bell_;
  unsigned shard_;
};

} // namespace missive
