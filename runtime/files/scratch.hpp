#pragma once

#include "runtime/collectives/pool.hpp"

#include <cstddef>
#include <cstdint>

namespace missive::files {

/// Memory from the calling thread's pool, taken when it is first needed.
class scratch {
public:
  scratch() noexcept = default;
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch() { release(); }

  /// The contents last until a call asks for more than all before it.
  [[nodiscard]] std::byte* reserve(std::size_t bytes) {
    if (bytes > bytes_) {
      release();
      data_ = static_cast<std::byte*>(collectives::pool_allocate(bytes));
      bytes_ = bytes;
    }
    return data_;
  }

  /// The same for a copy of a file's bytes from `offset` on. It starts at the same place in a page
  /// as they do, since the kernel copies several times slower between some other places.
  [[nodiscard]] std::byte* reserve_image(std::int64_t offset, std::size_t bytes) {
    std::byte* const start = reserve(bytes + page_bytes);
    return start + ((offset - reinterpret_cast<std::uintptr_t>(start)) % page_bytes);
  }

  static constexpr std::size_t page_bytes = 4096;

private:
  void release() noexcept {
    if (bytes_ != 0)
      collectives::pool_free(data_, bytes_);
    bytes_ = 0;
  }

  std::byte* data_ = nullptr;
  std::size_t bytes_ = 0;
};

} // namespace missive::files
