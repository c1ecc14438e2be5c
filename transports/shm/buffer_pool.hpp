#pragma once

#include "transports/shared_heap.hpp"
#include "transports/transport.hpp"

#include <atomic>
#include <map>
#include <optional>
#include <shared_mutex>
#include <vector>

namespace missive::shm {

/// The blocks of shared memory that a program uses as its own buffers. Any thread may call it.
class buffer_pool {
public:
  explicit buffer_pool(shared_heap& heap) noexcept : heap_(heap) {}

  // As `shared_heap::allocate_buffer` and `free_buffer`.
  [[nodiscard]] void* allocate(std::size_t bytes);
  bool free(void* address) noexcept;

  /// Describes the given bytes if one buffer holds them all.
  [[nodiscard]] std::optional<remote_memory> locate(const std::byte* data, std::size_t bytes) const;

private:
  [[nodiscard]] mapping take_spare(std::size_t bytes) noexcept;
  void keep_spare(mapping block) noexcept;

  shared_heap& heap_;
  mutable std::shared_mutex mutex_;
  // Descending, so that `lower_bound` finds the buffer that starts at or before an address.
  std::map<const std::byte*, mapping, std::greater<>> in_use_;
  std::atomic<bool> is_used_{false};
  // New shared pages cost several times what private ones do, so freed blocks are used again.
  std::vector<mapping> spares_;
  std::size_t spare_bytes_ = 0;
};

} // namespace missive::shm
