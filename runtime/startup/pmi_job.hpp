#pragma once

#include "runtime/startup/job.hpp"

namespace missive {

/// Joins the job of the launcher at the other end of `PMI_FD`. Rank 0 stands in for mpiexec until
/// every rank has the host's memory, so this waits for all of them.
[[nodiscard]] std::unique_ptr<job> join_pmi_job();

} // namespace missive
