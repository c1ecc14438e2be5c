#pragma once

#include "base/unique_fd.hpp"
#include "tools/mpiexec/assignment.hpp"

namespace missive {

/// What a spawned job takes over from the mpiexec of its parents, if they have one.
struct heritage {
  remote_options remote;
  bool tag_output = false;
  deadlock_policy on_deadlock = deadlock_policy::end;
  host_list spare_slots;
  /// How many jobs were spawned on this host before.
  int ordinal = 0;
};

void fields(auto& archive, heritage& given) {
  archive(given.remote, given.tag_output, given.on_deadlock, given.spare_slots, given.ordinal);
}

/// Tells a process that waits for its children why they won't come. False if it waits no more.
bool refuse_spawn(const unique_fd& requester, std::string_view reason) noexcept;

/// Runs mpiexec as the launcher of a spawned job: see runtime/startup/spawn_request.hpp.
[[nodiscard]] int launch_spawned_job();

} // namespace missive
