#include "transports/tcp/tcp_network.hpp"

#include "transports/tcp/tcp_endpoint.hpp"

namespace missive::tcp {
namespace {

class tcp_network final : public net::network {
public:
  explicit tcp_network(net::network_home& home) noexcept : home_(home) {}

  std::unique_ptr<endpoint> open(unsigned shard, channel_listener& listener) override {
    return std::make_unique<tcp_endpoint>(home_, shard, listener);
  }

private:
  net::network_home& home_;
};

} // namespace

std::unique_ptr<net::network> open_network(net::network_home& home) {
  return std::make_unique<tcp_network>(home);
}

} // namespace missive::tcp
