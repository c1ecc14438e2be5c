#pragma once

#include <caf/fwd.hpp>

#include <memory>

namespace missive::actors {

class engine;

/// A CAF system whose scheduler and clock are the engine's.
[[nodiscard]] std::unique_ptr<caf::actor_system>
make_actor_system(engine& home, caf::actor_system_config& config);

} // namespace missive::actors
