#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace missive::net {

using bits128 = std::array<std::byte, 16>;

/// SipHash-2-4 with a 128-bit result: a keyed hash that serves as a message authentication code.
[[nodiscard]] bits128 siphash(const bits128& key, std::span<const std::byte> message) noexcept;

/// A short name for a text that is no secret.
[[nodiscard]] std::uint64_t digest_of(std::string_view text) noexcept;

} // namespace missive::net
