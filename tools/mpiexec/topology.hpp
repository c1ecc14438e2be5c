#pragma once

#include "tools/mpiexec/placement.hpp"

struct hwloc_topology;

namespace missive {

/// The machine as hwloc sees it. hwloc is opened only here, so a job that binds nothing is spared
/// loading it and its own libraries.
class topology {
public:
  topology();
  ~topology();
  topology(const topology&) = delete;

  /// The `allowed` CPUs of each part that has some; throws if there is no such part.
  [[nodiscard]] std::vector<cpu_mask> parts(level kind, const cpu_mask& allowed) const;

private:
  hwloc_topology* topology_ = nullptr;
};

} // namespace missive
