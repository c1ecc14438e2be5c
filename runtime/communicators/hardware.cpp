#include "runtime/communicators/hardware.hpp"

#include "base/error.hpp"
#include "base/hwloc.hpp"

#include <sched.h>
#include <strings.h>

#include <algorithm>
#include <string>

namespace missive::hardware {
namespace {

/// In the order of `level_names`.
constexpr std::array object_types{HWLOC_OBJ_MACHINE,  HWLOC_OBJ_PACKAGE, HWLOC_OBJ_DIE,
                                  HWLOC_OBJ_NUMANODE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE,
                                  HWLOC_OBJ_L1CACHE,  HWLOC_OBJ_CORE,    HWLOC_OBJ_PU};
static_assert(object_types.size() == level_names.size());

void require_hwloc() {
  if (open_hwloc() == nullptr)
    fail(errc::system, "only hwloc 2 knows the parts of this host, and {} cannot be loaded",
         hwloc_file);
}

hwloc_topology_t load_machine() {
  require_hwloc();
  hwloc_topology_t machine = nullptr;
  if (MISSIVE_HWLOC(topology_init)(&machine) != 0)
    fail_with_errno("read the machine's topology");
  // Ranks in different cgroups must number the parts alike.
  MISSIVE_HWLOC(topology_set_flags)(machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  if (MISSIVE_HWLOC(topology_load)(machine) != 0) {
    MISSIVE_HWLOC(topology_destroy)(machine);
    fail(errc::system, "hwloc cannot read the machine's topology");
  }
  return machine;
}

int part_around(hwloc_topology_t machine, hwloc_obj_type_t type, const cpu_set_t& allowed) {
  const auto next_cpu = MISSIVE_HWLOC(bitmap_next);
  const int depth = MISSIVE_HWLOC(get_type_depth)(machine, type);
  hwloc_obj_t part = MISSIVE_HWLOC(get_obj_by_depth)(machine, depth, 0);
  if (part == nullptr)
    return absent;
  for (; part != nullptr; part = part->next_cousin) {
    int inside = 0;
    for (int cpu = next_cpu(part->cpuset, -1); cpu >= 0; cpu = next_cpu(part->cpuset, cpu))
      inside += CPU_ISSET(cpu, &allowed) ? 1 : 0;
    if (inside == CPU_COUNT(&allowed))
      return static_cast<int>(part->logical_index);
  }
  return spread;
}

} // namespace

position position_of_thread() {
  static hwloc_topology* const machine = load_machine();
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    fail_with_errno("read which CPUs this thread may use");
  position parts{};
  std::ranges::transform(object_types, parts.begin(), [&](hwloc_obj_type_t type) {
    return part_around(machine, type, allowed);
  });
  return parts;
}

std::optional<int> level_named(std::string_view name) {
  require_hwloc();
  const std::string text(name);
  hwloc_obj_type_t type = HWLOC_OBJ_PU;
  // Launchers call a PU a hardware thread.
  if (::strcasecmp(text.c_str(), "hwthread") != 0 &&
      MISSIVE_HWLOC(type_sscanf)(text.c_str(), &type, nullptr, 0) != 0)
    return std::nullopt;
  const auto* const found = std::ranges::find(object_types, type);
  if (found == object_types.end())
    return std::nullopt;
  return static_cast<int>(found - object_types.begin());
}

} // namespace missive::hardware
