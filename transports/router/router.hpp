#pragma once

#include "base/settings.hpp"
#include "transports/net/directory.hpp"
#include "transports/transport.hpp"

#include <memory>
#include <vector>

namespace missive {

/// Whether a job needs `open_router`. If not, its shared memory serves as its transport.
/// Throws if `MISSIVE_TRANSPORTS` is malformed.
[[nodiscard]] bool needs_router(bool spans_hosts, const settings& tuning);

/// Combines the host's shared memory with the networks, and publishes this rank's address.
/// `neighbours` are the host's ranks in order, which `host` knows by their indexes.
[[nodiscard]] std::unique_ptr<transport> open_router(std::unique_ptr<transport> host,
                                                     std::vector<peer_id> neighbours,
                                                     const net::credentials& own,
                                                     std::unique_ptr<net::directory> job,
                                                     const settings& tuning);

} // namespace missive
