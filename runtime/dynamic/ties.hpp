#pragma once

#include "runtime/communicators/group.hpp"

namespace missive {

/// Processes of different jobs are connected while a communicator has both: if one fails, so does
/// the other, and each waits for the other when it finalizes. A communicator calls this with 1 for
/// its groups when it is made, and with -1 when it ends. Any thread may.
void count_ties(const group& members, const group& addressed, int change) noexcept;

/// Part of finalizing: waits until every process of another job has begun that too, or is
/// disconnected and owed nothing.
void take_leave_of_other_jobs();

} // namespace missive
