#pragma once

#include "runtime/datatypes/buffer.hpp"

#include <cstddef>
#include <cstring>

// Copies between a program's buffer and a frame's payload, which another core reads or wrote.

namespace missive {

/// The most that is copied without a call.
inline constexpr std::size_t inline_copy_limit = 16;

inline void copy_few(std::byte* to, const std::byte* from, std::size_t size) noexcept {
  // Two moves of a fixed size that may overlap cover every size up to twice that.
  const auto both_ends = [&](std::size_t width) {
    std::memcpy(to, from, width);
    std::memcpy(to + size - width, from + size - width, width);
  };
  if (size >= 8) {
    both_ends(8);
  } else if (size >= 4) {
    both_ends(4);
  } else if (size > 0) {
    both_ends(1);
    to[size / 2] = from[size / 2];
  }
}

void write_much_data(const buffer& data, std::size_t offset, std::byte* payload,
                     std::size_t size) noexcept;
void read_much_data(const buffer& data, std::size_t offset, const std::byte* payload,
                    std::size_t size) noexcept;

inline void write_data(const buffer& data, std::size_t offset, std::byte* payload,
                       std::size_t size) noexcept {
  if (size <= inline_copy_limit && data.layout == nullptr)
    copy_few(payload, data.base + offset, size);
  else
    write_much_data(data, offset, payload, size);
}

inline void read_data(const buffer& data, std::size_t offset, const std::byte* payload,
                      std::size_t size) noexcept {
  if (size <= inline_copy_limit && data.layout == nullptr)
    copy_few(data.base + offset, payload, size);
  else
    read_much_data(data, offset, payload, size);
}

} // namespace missive
