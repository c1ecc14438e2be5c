#pragma once

#include "base/unique_fd.hpp"
#include "transports/doorbell.hpp"
#include "transports/shared_heap.hpp"
#include "transports/shm/buffer_pool.hpp"

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <span>

namespace missive::shm {

/// What a rank publishes to its host.
struct rank_slot {
  doorbell bell;
  // A process id may mean another process in a peer's namespace. The peer checks by reading
  // `identity` at `identity_address` through the kernel.
  pid_t process;
  std::uint64_t identity;
  std::uint64_t identity_address;
};

/// The directory: the bytes reserved so far, the slots, the callers, then the pair entries.
/// mpiexec maps the slots too.
inline constexpr std::size_t slots_offset = false_sharing_range;

/// The one sparse file that a host's ranks share. It starts with a directory whose layout follows
/// from the number of ranks and whose first state is all zeros, so nobody has to set it up or wait
/// for anybody. Blocks follow it, each mapped only by those who use it.
class arena final : public shared_heap {
public:
  arena(unique_fd file, unsigned ranks);
  virtual ~arena() = default;

  [[nodiscard]] unsigned ranks() const noexcept { return ranks_; }
  [[nodiscard]] rank_slot& slot(peer_id rank) const noexcept;

  /// A bit for each peer that has written to a channel that this shard of `rank` isn't polling.
  [[nodiscard]] std::span<std::atomic<std::uint64_t>> callers(peer_id rank,
                                                              unsigned shard) const noexcept;

  /// Where two ranks publish their channel; zero until one of them does.
  [[nodiscard]] std::atomic<std::uint64_t>& pair_entry(peer_id one, peer_id other,
                                                       unsigned shard) const noexcept;

  /// Sets aside a block without mapping it.
  [[nodiscard]] block_name reserve(std::size_t bytes);

  [[nodiscard]] const buffer_pool& buffers() const noexcept { return buffers_; }

  [[nodiscard]] mapping allocate(std::size_t bytes) override { return attach(reserve(bytes)); }
  [[nodiscard]] mapping attach(block_name name) override { return {file_.get(), name}; }
  [[nodiscard]] void* allocate_buffer(std::size_t bytes) override {
    return buffers_.allocate(bytes);
  }
  bool free_buffer(void* address) noexcept override { return buffers_.free(address); }
  [[nodiscard]] block_place find_buffer(const std::byte* data, std::size_t bytes) const override {
    const remote_memory found = buffers_.locate(data, bytes).value_or(remote_memory{});
    return {found.block, found.address};
  }
  [[nodiscard]] bool is_shared_with(peer_id peer) const noexcept override { return peer < ranks_; }
  void ring(peer_id peer, unsigned shard) noexcept override { slot(peer).bell.ring(shard); }

private:
  void grow_to(std::uint64_t bytes);

  unique_fd file_;
  unsigned ranks_;
  std::size_t caller_words_;
  std::size_t callers_offset_;
  std::size_t pairs_offset_;
  mapping directory_;
  buffer_pool buffers_{*this};
};

} // namespace missive::shm
