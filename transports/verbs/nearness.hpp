#pragma once

#include <string>

namespace missive::verbs {

/// How many of the CPUs that this thread may run on are next to the device with this folder in
/// sysfs. 0 if that is unknown, or hwloc is missing.
[[nodiscard]] int count_near_cpus(const std::string& device_folder);

} // namespace missive::verbs
