#pragma once

#include "transports/net/network.hpp"

namespace missive::tcp {

/// Sends frames over the switchboard's own connections, and so reaches every peer.
[[nodiscard]] std::unique_ptr<net::network> open_network(net::network_home& home);

} // namespace missive::tcp
