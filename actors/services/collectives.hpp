#pragma once

#include <caf/fwd.hpp>

namespace missive::actors {

class engine;

/// The actor behind `job::collectives()`.
[[nodiscard]] caf::actor make_collectives(engine& home);

} // namespace missive::actors
