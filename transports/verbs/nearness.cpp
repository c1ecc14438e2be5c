#include "transports/verbs/nearness.hpp"

#include "base/hwloc.hpp"

#include <hwloc/linux.h>
#include <sched.h>

namespace missive::verbs {

// What `hwloc_ibv_get_device_cpuset` does, less the topology, which takes long to load.
int count_near_cpus(const std::string& device_folder) {
  cpu_set_t allowed;
  if (open_hwloc() == nullptr || ::sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return 0;
  hwloc_bitmap_t near = MISSIVE_HWLOC(bitmap_alloc)();
  const std::string path = device_folder + "/device/local_cpus";
  int count = 0;
  if (near != nullptr && MISSIVE_HWLOC(linux_read_path_as_cpumask)(path.c_str(), near) == 0) {
    const auto is_near = MISSIVE_HWLOC(bitmap_isset);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
      count += CPU_ISSET(cpu, &allowed) && is_near(near, cpu) != 0;
  }
  MISSIVE_HWLOC(bitmap_free)(near);
  return count;
}

} // namespace missive::verbs
