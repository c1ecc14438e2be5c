#include "transports/verbs/verbs_network.hpp"

#include "base/error.hpp"
#include "transports/verbs/verbs_endpoint.hpp"

#include <unistd.h>

namespace missive::verbs {
namespace {

class verbs_network final : public net::network {
public:
  explicit verbs_network(net::network_home& home) : nic_(home) {}

  /// Names the fabric. RoCE is routed like IP, but InfiniBand's paths end with their subnet.
  [[nodiscard]] std::string address() const override {
    const port& link = nic_.link();
    return format("{}:{:x}", static_cast<int>(link.kind),
                  link.kind == fabric::infiniband ? link.gid.global.subnet_prefix : 0);
  }

  [[nodiscard]] bool reaches(std::string_view peer_address) const override {
    return peer_address == address();
  }

  [[nodiscard]] std::unique_ptr<endpoint> open(unsigned shard,
                                               channel_listener& listener) override {
    return std::make_unique<verbs_endpoint>(nic_, shard, listener);
  }

private:
  device nic_;
};

} // namespace

std::unique_ptr<net::network> open_network(net::network_home& home) {
  // Spares most machines the loading of the library and all its drivers.
  if (::access("/dev/infiniband", F_OK) != 0)
    fail(errc::system, "there is no RDMA device: /dev/infiniband is missing");
  return std::make_unique<verbs_network>(home);
}

} // namespace missive::verbs
