#include "transports/shm/shm_transport.hpp"

#include "transports/shm/shm_endpoint.hpp"

#include <algorithm>
#include <bit>

namespace missive::shm {
namespace {

std::uint32_t choose_ring_bytes(unsigned ranks, const settings& tuning) {
  // Rings shrink as the host fills, so that an exchange among all needs bounded memory a rank.
  constexpr std::uint32_t budget = 4U << 20;
  const auto bytes = tuning.channel_bytes != 0
                         ? static_cast<std::uint32_t>(tuning.channel_bytes)
                         : std::clamp<std::uint32_t>(budget / ranks, 16U << 10, 512U << 10);
  return std::bit_floor(std::max(bytes, pair_geometry::smallest));
}

class shm_transport final : public transport {
public:
  shm_transport(unique_fd memory, peer_id self, unsigned ranks, pid_t host_launcher,
                const settings& tuning)
      : arena_(std::move(memory), ranks), self_(self),
        ring_bytes_(choose_ring_bytes(ranks, tuning)), kernel_copy_(tuning.kernel_copy != 0) {
    if (kernel_copy_)
      admit_kernel_copies(arena_.slot(self), host_launcher);
  }

  std::unique_ptr<endpoint> open(unsigned shard, channel_listener& listener) override {
    return std::make_unique<shm_endpoint>(arena_, self_, shard, ring_bytes_, kernel_copy_,
                                          listener);
  }
  doorbell& bell() noexcept override { return arena_.slot(self_).bell; }
  shared_heap* heap() noexcept override { return &arena_; }

private:
  arena arena_;
  peer_id self_;
  std::uint32_t ring_bytes_;
  bool kernel_copy_;
};

} // namespace

std::unique_ptr<transport> open_transport(unique_fd memory, peer_id self, unsigned ranks,
                                          pid_t host_launcher, const settings& tuning) {
  return std::make_unique<shm_transport>(std::move(memory), self, ranks, host_launcher, tuning);
}

} // namespace missive::shm
