#pragma once

#include "transports/shared_heap.hpp"

#include <algorithm>
#include <vector>

namespace missive {

/// Translates between the job's ranks and the indexes by which a host's shared memory knows its
/// own.
class host_view final : public shared_heap {
public:
  /// `neighbours` is in order.
  host_view(shared_heap& memory, std::vector<peer_id> neighbours) noexcept
      : memory_(memory), neighbours_(std::move(neighbours)) {}

  [[nodiscard]] std::size_t size() const noexcept { return neighbours_.size(); }
  [[nodiscard]] peer_id peer_at(peer_id index) const noexcept { return neighbours_[index]; }
  [[nodiscard]] peer_id index_of(peer_id neighbour) const noexcept {
    return static_cast<peer_id>(std::ranges::lower_bound(neighbours_, neighbour) -
                                neighbours_.begin());
  }

  [[nodiscard]] mapping allocate(std::size_t bytes) override { return memory_.allocate(bytes); }
  [[nodiscard]] mapping attach(block_name name) override { return memory_.attach(name); }
  [[nodiscard]] void* allocate_buffer(std::size_t bytes) override {
    return memory_.allocate_buffer(bytes);
  }
  bool free_buffer(void* address) noexcept override { return memory_.free_buffer(address); }
  [[nodiscard]] block_place find_buffer(const std::byte* data, std::size_t bytes) const override {
    return memory_.find_buffer(data, bytes);
  }
  [[nodiscard]] bool is_shared_with(peer_id peer) const noexcept override {
    return std::ranges::binary_search(neighbours_, peer);
  }
  void ring(peer_id peer, unsigned shard) noexcept override { memory_.ring(index_of(peer), shard); }

private:
  shared_heap& memory_;
  std::vector<peer_id> neighbours_;
};

} // namespace missive
