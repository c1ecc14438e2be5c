#pragma once

// A rank's line to the arbiter in mpiexec. Any thread may call these.

#include "runtime/startup/notices.hpp"
#include "transports/transport.hpp"

namespace missive {
class communicator;
class job;
class rank_actor;
} // namespace missive

namespace missive::survival {

/// If the job outlives its ranks, starts the thread that acts on notices. It lasts as long as the
/// process, and sleeps in between.
void follow_notices(job& launcher, rank_actor& actor);

/// Whether there is an arbiter, and it knows all members: none is of another job.
[[nodiscard]] bool has_arbiter(const communicator& team) noexcept;
/// The processes of both groups.
[[nodiscard]] std::vector<int> everyone_in(const communicator& team);

void tell_arbiter(const notice& news);

/// The notices that this rank has sent, and those that it has acted on.
[[nodiscard]] channel_tally notice_tally() noexcept;

} // namespace missive::survival
