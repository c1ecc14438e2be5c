#pragma once

#include "transports/net/network.hpp"

namespace missive::verbs {

/// InfiniBand and RoCE, through libibverbs. A `net::network_maker`.
[[nodiscard]] std::unique_ptr<net::network> open_network(net::network_home& home);

} // namespace missive::verbs
