#pragma once

#include <caf/fwd.hpp>

#include <memory>

namespace missive::actors {

class engine;

/// A CAF system whose scheduler and clock are the engine's.
[[nodiscard]] std::unique_ptr<caf::actor_system>
make_actor_system(engine& home, caf::actor_system_config& config);

/// Stops the system's own threads and destroys it. No worker may be running.
void destroy_actor_system(std::unique_ptr<caf::actor_system> system);

} // namespace missive::actors
