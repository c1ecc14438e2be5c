#pragma once

#include "runtime/startup/job.hpp"
#include "runtime/startup/pmi/process_manager.hpp"

namespace missive {

/// Joins the job of another launcher. Each host's first rank stands in for mpiexec until the others
/// have the host's memory, so this waits for all ranks.
[[nodiscard]] std::unique_ptr<job> join_pmi_job(std::unique_ptr<process_manager> launcher);

} // namespace missive
