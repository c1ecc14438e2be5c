#pragma once

#include "runtime/collectives/collectives.hpp"

// What the runtime's own collective calls are made of.

namespace missive::collectives {

[[nodiscard]] const datatype& byte_type();

/// The call that leaves `vote` true only if it was on every rank.
[[nodiscard]] allreduce unanimity(bool& vote);

} // namespace missive::collectives
