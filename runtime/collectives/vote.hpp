#pragma once

#include "runtime/collectives/collectives.hpp"

#include <vector>

// What the runtime's own collective calls are made of.

namespace missive::collectives {

[[nodiscard]] const datatype& byte_type();

/// The call that leaves `vote` true only if it was on every rank.
[[nodiscard]] allreduce unanimity(bool& vote);

/// The `own` of each rank that `team` addresses.
template <class Plain>
[[nodiscard]] std::vector<Plain> gather_from_all(communicator& team, const Plain& own) {
  std::vector<Plain> all(team.addressed()->size());
  run(team, allgather{{&own, sizeof own, &byte_type()},
                      blocks::regular(all.data(), sizeof own, byte_type())});
  return all;
}

} // namespace missive::collectives
