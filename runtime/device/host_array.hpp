#pragma once

#include "runtime/datatypes/datatype.hpp"

#include <vector>

namespace missive::device {

/// An array on the host, aligned as a user's function may expect, and with room for its padding.
class host_array {
public:
  host_array(const datatype& type, std::size_t count) {
    constexpr std::size_t line = 64;
    const auto [first, bytes] = type.footprint_of(count);
    storage_.resize(bytes + (3 * line));
    base_ = displace(storage_.data() + line, -first);
    base_ =
        displace(base_, static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(base_) % line));
  }

  [[nodiscard]] std::byte* base() const noexcept { return base_; }

private:
  std::vector<std::byte> storage_;
  std::byte* base_;
};

} // namespace missive::device
