#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace missive::net {

/// IPv6, or IPv4 mapped into it.
using ip_address = std::array<std::uint8_t, 16>;

/// Where a rank listens.
struct site {
  ip_address address;
  /// In the network's byte order.
  std::uint16_t port;

  friend auto operator<=>(const site&, const site&) = default;
};

/// How many kinds of network there may be. A network's number is part of the wire format.
inline constexpr unsigned most_networks = 2;

/// What a rank publishes so that its peers can reach it.
struct card {
  static constexpr std::size_t most_sites = 8;

  /// At most 300 bytes. The sites come first, in a form that no version may change, so that any two
  /// can meet and say that they differ.
  [[nodiscard]] std::string encode() const;
  /// Throws if `bytes` didn't come from `encode`.
  [[nodiscard]] static card decode(std::string_view bytes);

  std::vector<site> sites;
  /// The `address` of each network that the rank has.
  std::array<std::optional<std::string>, most_networks> networks{};
  /// Whether a network of the rank has something to tell the user.
  bool has_notice = false;

  friend bool operator==(const card&, const card&) = default;
};

} // namespace missive::net
