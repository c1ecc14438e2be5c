#pragma once

#include "tools/doctor/finding.hpp"

#include <span>

namespace missive::doctor {

/// All that can be said of this host alone.
[[nodiscard]] findings check_host();

/// The same for each host, and then a job on all that answered.
[[nodiscard]] findings check_hosts(std::span<const std::string> names);

/// Which MPI a program or a library was built for, and whether Missive can take its place.
[[nodiscard]] findings check_program(const std::string& name);

/// As a rank of a job: exchanges messages with every other. Rank 0 gives what it has learnt.
[[nodiscard]] findings exchange_messages();

} // namespace missive::doctor
