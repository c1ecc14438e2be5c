#pragma once

#include "runtime/communicators/communicator.hpp"
#include "runtime/startup/spawn_request.hpp"

namespace missive {

/// Starts the root's `programs` as a new job, and returns an intercommunicator with it. Every
/// member of `parents` calls it, and all throw if the job can't start, or ends before it has called
/// back.
[[nodiscard]] ref<communicator> spawn(communicator& parents, int root,
                                      std::vector<spawned_program> programs);

/// The other side, for all of a job to call. Null if the job was not spawned.
[[nodiscard]] ref<communicator> meet_parents(communicator& world);

/// How many processes the job's hosts are good for, its own included.
[[nodiscard]] int universe_size();

} // namespace missive
