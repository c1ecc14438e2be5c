#include "tools/mpiexec/topology.hpp"

#include "base/error.hpp"
#include "base/hwloc.hpp"

#include <array>

namespace missive {
namespace {

// In the order of `level`.
constexpr std::array object_types{HWLOC_OBJ_PU,      HWLOC_OBJ_CORE,    HWLOC_OBJ_L1CACHE,
                                  HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_NUMANODE,
                                  HWLOC_OBJ_PACKAGE, HWLOC_OBJ_MACHINE};

} // namespace

topology::topology() {
  if (open_hwloc() == nullptr)
    fail(errc::system, "--bind-to and --map-by need hwloc 2, but {} cannot be loaded", hwloc_file);
  if (MISSIVE_HWLOC(topology_init)(&topology_) != 0 || MISSIVE_HWLOC(topology_load)(topology_) != 0)
    fail_with_errno("read the machine's topology");
}

topology::~topology() {
  MISSIVE_HWLOC(topology_destroy)(topology_);
}

std::vector<cpu_mask> topology::parts(level kind, const cpu_mask& allowed) const {
  const hwloc_obj_type_t type = object_types.at(static_cast<std::size_t>(kind));
  const int depth = MISSIVE_HWLOC(get_type_depth)(topology_, type);
  const auto next_cpu = MISSIVE_HWLOC(bitmap_next);
  std::vector<cpu_mask> result;
  for (hwloc_obj_t part = MISSIVE_HWLOC(get_obj_by_depth)(topology_, depth, 0); part != nullptr;
       part = part->next_cousin) {
    cpu_mask cpus;
    for (int cpu = next_cpu(part->cpuset, -1); cpu >= 0; cpu = next_cpu(part->cpuset, cpu))
      cpus.set(cpu, allowed.test(cpu));
    if (cpus.any())
      result.push_back(cpus);
  }
  if (result.empty())
    fail(errc::invalid_argument, "cannot place ranks by {}: hwloc finds none on this machine",
         MISSIVE_HWLOC(obj_type_string)(type));
  return result;
}

} // namespace missive
