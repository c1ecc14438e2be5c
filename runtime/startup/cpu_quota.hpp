#pragma once

#include <string_view>

namespace missive {

/// How many CPUs' worth of time this process's cgroups allow; infinity if they set no limit.
[[nodiscard]] double cpu_quota();

/// The same, given the text of /proc/self/cgroup and of /proc/self/mountinfo.
[[nodiscard]] double cpu_quota(std::string_view memberships, std::string_view mounts);

} // namespace missive
