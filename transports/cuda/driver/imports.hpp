#pragma once

#include "transports/cuda/driver/functions.hpp"

#include <mutex>
#include <vector>

namespace missive::cuda {

/// The allocations of other processes that one context has mapped. Mapping takes far longer than
/// most copies, so the most recently used stay open.
class imports {
public:
  explicit imports(CUcontext owner) noexcept : owner_(owner) {}

  [[nodiscard]] std::byte* open(std::uint32_t exporter, const exported_memory& memory,
                                bool may_unmap);
  void close(std::byte* start, bool may_unmap);

private:
  struct entry {
    std::uint32_t exporter;
    exported_memory memory;
    std::byte* start;
    unsigned users;
  };

  /// Of those that nobody uses, from the least recently used on.
  template <class Predicate>
  void unmap_if(Predicate chosen);

  CUcontext owner_;
  std::mutex mutex_;
  std::vector<entry> entries_;
};

} // namespace missive::cuda
