#pragma once

#include "runtime/diagnostics/testimony.hpp"

namespace missive {

/// Sentences on why ranks wait, the likeliest causes first. There are few, whatever the job's size.
/// `ranks` has each rank of the job, in order.
[[nodiscard]] std::vector<std::string>
find_causes(const std::vector<diagnostics::testimony>& ranks);

} // namespace missive
