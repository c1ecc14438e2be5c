#pragma once

#include "transports/address.hpp"

#include <cstddef>
#include <cstdint>

namespace missive {

/// Names a block of shared memory to any rank of the host. A name is never reused.
struct block_name {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

/// Some bytes into a block. The block is empty if there is no such place.
struct block_place {
  block_name block;
  std::uint64_t offset = 0;
};

/// A block as this process maps it. Unmaps when destroyed; the contents outlive that.
class mapping {
public:
  mapping() noexcept = default;
  mapping(int file, block_name name);
  mapping(mapping&& other) noexcept;
  mapping& operator=(mapping&& other) noexcept;
  ~mapping();

  [[nodiscard]] std::byte* data() const noexcept { return data_; }
  [[nodiscard]] block_name name() const noexcept { return name_; }

  /// Gives the block's memory back to the system, for every rank.
  void discard() noexcept;

private:
  std::byte* data_ = nullptr;
  block_name name_;
};

/// Memory that all ranks of a host can map. Any thread may call it.
class shared_heap {
public:
  /// A new block of zeros, aligned to a page.
  [[nodiscard]] virtual mapping allocate(std::size_t bytes) = 0;
  [[nodiscard]] virtual mapping attach(block_name name) = 0;

  /// Memory for the program's own buffers, which peers then copy without the kernel's help.
  /// Null if there is no more of it.
  [[nodiscard]] virtual void* allocate_buffer(std::size_t bytes) = 0;
  /// Returns false if `address` didn't come from `allocate_buffer`.
  virtual bool free_buffer(void* address) noexcept = 0;
  /// Where the given bytes are, if one buffer from `allocate_buffer` holds them all.
  [[nodiscard]] virtual block_place find_buffer(const std::byte* data, std::size_t bytes) const = 0;

  [[nodiscard]] virtual bool is_shared_with(peer_id peer) const noexcept = 0;

  /// Wakes whoever sleeps on a shard of `peer`, after a write to a block that it watches.
  virtual void ring(peer_id peer, unsigned shard) noexcept = 0;

protected:
  ~shared_heap() = default;
};

} // namespace missive
