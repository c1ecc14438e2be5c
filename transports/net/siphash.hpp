#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace missive::net {

using bits128 = std::array<std::byte, 16>;

/// SipHash-2-4 with a 128-bit result: a keyed hash that serves as a message authentication code.
[[nodiscard]] bits128 siphash(const bits128& key, std::span<const std::byte> message) noexcept;

} // namespace missive::net
