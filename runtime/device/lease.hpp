#pragma once

#include "transports/cuda/gpu.hpp"

#include <utility>

namespace missive::device {

/// A stream, an event or memory, borrowed from a context's stock.
class lease {
public:
  lease() noexcept = default;
  lease(lease&& other) noexcept : held_(std::exchange(other.held_, {})) {}
  lease& operator=(lease&& other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  ~lease() {
    if (held_.handle != nullptr)
      held_.owner->give_back(held_.kind, held_.bytes, held_.handle);
  }

  /// It must be empty, and stays so if this fails.
  [[nodiscard]] cuda::fault take(cuda::context& owner, cuda::resource kind,
                                 std::size_t bytes = 0) noexcept {
    void* handle = nullptr;
    const cuda::fault failure = owner.take(kind, bytes, handle);
    if (failure == nullptr)
      held_ = {&owner, handle, bytes, kind};
    return failure;
  }

  explicit operator bool() const noexcept { return held_.handle != nullptr; }
  [[nodiscard]] void* handle() const noexcept { return held_.handle; }
  [[nodiscard]] std::byte* memory() const noexcept { return static_cast<std::byte*>(held_.handle); }
  [[nodiscard]] cuda::context* owner() const noexcept { return held_.owner; }

private:
  struct holding {
    cuda::context* owner;
    void* handle;
    std::size_t bytes;
    cuda::resource kind;
  };

  holding held_{};
};

} // namespace missive::device
