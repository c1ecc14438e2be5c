#pragma once

#include "runtime/device/job.hpp"
#include "runtime/device/region.hpp"

// What a job does within its own process, for buffers in any kinds of memory.

namespace missive::device {

/// Copies as many bytes as the shorter stream has.
task copy(job& user, region to, region from);

task reduce(job& user, reduction_step step);

} // namespace missive::device
