#pragma once

#include "transports/cuda/driver/functions.hpp"

#include <array>
#include <atomic>
#include <mutex>
#include <vector>

namespace missive::cuda {

/// The streams, events and memory that we made in one context and aren't using now.
class stock {
public:
  explicit stock(CUcontext owner) noexcept : owner_(owner) {}

  [[nodiscard]] fault take(resource kind, std::size_t bytes, void*& taken);
  /// Unless streams are held, also frees the oldest of each kind that are beyond the limit.
  void give_back(resource kind, std::size_t bytes, void* taken,
                 const std::atomic<int>& held_streams);

private:
  struct item {
    void* handle;
    std::size_t bytes;
  };

  struct shelf {
    std::vector<item> items;
    std::size_t bytes = 0;
  };

  [[nodiscard]] fault make(resource kind, std::size_t bytes, void*& made) const noexcept;
  void destroy(resource kind, void* handle) const noexcept;

  CUcontext owner_;
  std::mutex mutex_;
  std::array<shelf, 4> shelves_;
};

} // namespace missive::cuda
