#pragma once

#include "base/settings.hpp"
#include "runtime/startup/job.hpp"
#include "transports/net/directory.hpp"
#include "transports/transport.hpp"

namespace missive {

/// What this rank shows to the others of its job.
[[nodiscard]] net::credentials credentials_of(const job_info& info);

/// This rank's way to all others of `joined`, which must outlive it. Takes the host's memory.
[[nodiscard]] std::unique_ptr<transport> open_job_transport(job& joined, const settings& tuning);

} // namespace missive
