#pragma once

#include "base/settings.hpp"
#include "base/unique_fd.hpp"
#include "transports/transport.hpp"

#include <sys/types.h>

#include <memory>

namespace missive::shm {

/// Joins the `ranks` ranks that share `memory`, a `memfd` that is sealed against shrinking.
/// `host_launcher` is an ancestor of them all, or 0.
[[nodiscard]] std::unique_ptr<transport> open_transport(unique_fd memory, peer_id self,
                                                        unsigned ranks, pid_t host_launcher,
                                                        const settings& tuning);

} // namespace missive::shm
