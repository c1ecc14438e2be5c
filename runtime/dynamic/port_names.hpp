#pragma once

// A port's name is `missive:SECRET:MACHINE:SITE:SITE...`, all in hexadecimal.

#include "transports/net/card.hpp"
#include "transports/net/siphash.hpp"

namespace missive {

/// The most characters in a port's name. Every ABI has room for them.
inline constexpr std::size_t longest_port_name = 255;

/// What follows the secret.
struct port_address {
  /// Throws `errc::peer_failed` unless `text` made it.
  [[nodiscard]] static port_address parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  /// Returns false if the name has no room for it.
  bool add(const net::site& place);

  /// Those to call from `callers_machine`. Throws if there are none.
  [[nodiscard]] std::vector<net::site> sites_for(std::uint64_t callers_machine) const;

  std::uint64_t machine = 0;
  /// The first is on loopback, and the rest are for other hosts.
  std::vector<net::site> sites;
};

[[nodiscard]] std::string name_of_port(std::string_view address, const net::bits128& secret);
[[nodiscard]] std::pair<std::string_view, net::bits128> parse_port_name(std::string_view name);

} // namespace missive
