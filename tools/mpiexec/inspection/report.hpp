#pragma once

#include "runtime/diagnostics/testimony.hpp"

// `ranks` has each rank of the job, in order.

namespace missive {

/// Who waits for whom, and why: lines that each start with a newline, a screenful at most.
[[nodiscard]] std::string describe_job(const std::vector<diagnostics::testimony>& ranks,
                                       const job_layout& layout);

/// The same after a table with a row for each rank, and with their pending messages.
[[nodiscard]] std::string tabulate_job(const std::vector<diagnostics::testimony>& ranks,
                                       const job_layout& layout);

} // namespace missive
