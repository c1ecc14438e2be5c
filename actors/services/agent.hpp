#pragma once

#include <caf/actor_system.hpp>

#include <chrono>
#include <string>

// Each rank's agent spawns actors for the others, and keeps the names whose hash picks its rank.
// The calls wait for its answer.

namespace missive::actors {

class engine;

using interface = caf::actor_system::mpi;

[[nodiscard]] caf::actor make_agent(engine& home);

[[nodiscard]] caf::expected<caf::strong_actor_ptr> spawn_through_agent(engine& home, int rank,
                                                                       const std::string& type,
                                                                       caf::message arguments,
                                                                       const interface& wanted);

[[nodiscard]] caf::error publish_name(engine& home, const std::string& name,
                                      caf::strong_actor_ptr actor, const interface& offered);

[[nodiscard]] caf::expected<caf::strong_actor_ptr> look_up_name(engine& home,
                                                                const std::string& name,
                                                                std::chrono::milliseconds patience,
                                                                const interface& wanted);

} // namespace missive::actors
