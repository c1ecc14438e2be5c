#pragma once

#include "runtime/datatypes/buffer.hpp"
#include "runtime/datatypes/reduction.hpp"
#include "transports/cuda/gpu.hpp"
#include "transports/cuda/presence.hpp"

namespace missive::device {

/// The address that decides what kind of memory all of a buffer is in. Null if it has none.
[[nodiscard]] inline const void* first_byte(const buffer& data) noexcept {
  if (data.bytes == 0)
    return nullptr;
  return data.layout != nullptr ? displace(data.base, data.layout->true_lower_bound()) : data.base;
}

/// Whether a buffer is in device or managed memory, which only this folder may touch.
[[nodiscard]] inline bool holds(const buffer& data) noexcept {
  return cuda::may_be_loaded() && cuda::loaded_driver() != nullptr && first_byte(data) != nullptr &&
         cuda::is_device_memory(first_byte(data));
}

/// A buffer, and where it is.
struct region {
  explicit region(const buffer& memory) noexcept
      : data(memory),
        place(first_byte(memory) != nullptr ? cuda::locate(first_byte(memory)) : cuda::place{}) {}
  region(const buffer& memory, const cuda::place& known) noexcept : data(memory), place(known) {}

  [[nodiscard]] bool is_flat() const noexcept { return data.layout == nullptr; }
  /// Whether it is on a GPU that can run our kernels. Loads them.
  [[nodiscard]] bool has_kernels() const noexcept;
  /// Whether one kernel can reach both.
  [[nodiscard]] bool is_beside(const region& other) const noexcept {
    return place.is_device && other.place.is_device && place.owner == other.place.owner;
  }

  buffer data;
  cuda::place place;
};

/// The arguments of `reduction::apply`.
struct reduction_step {
  [[nodiscard]] buffer array_at(const void* base) const {
    return make_buffer(base, count, op.type());
  }

  reduction op;
  void* out;
  const void* left;
  const void* right;
  std::size_t count;
};

/// Whether a kernel can apply `op` to `data`.
[[nodiscard]] bool can_reduce(const reduction& op, const region& data) noexcept;

} // namespace missive::device
