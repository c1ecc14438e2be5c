#include "runtime/startup/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <functional>
#include <numeric>

namespace missive {

cpu_mask affinity_of(pid_t process) noexcept {
  cpu_mask cpus;
  ::sched_getaffinity(process, sizeof cpus, reinterpret_cast<cpu_set_t*>(&cpus));
  return cpus;
}

bool set_affinity(const cpu_mask& cpus) noexcept {
  return ::sched_setaffinity(0, sizeof cpus, reinterpret_cast<const cpu_set_t*>(&cpus)) == 0;
}

void move_to_cpu(std::size_t turn) noexcept {
  const cpu_mask allowed = affinity_of(0);
  if (allowed.count() < 2)
    return;
  std::size_t to_skip = turn % allowed.count();
  std::size_t cpu = 0;
  while (!allowed[cpu] || to_skip-- > 0)
    ++cpu;
  cpu_mask only;
  only[cpu] = true;
  if (set_affinity(only))
    set_affinity(allowed);
}

bool is_crowded(std::span<const cpu_mask> ranks, double quota) {
  if (ranks.size() < 2)
    return false;
  // Bindings nest (thread, core, package), so it is enough to look at each one and at their union.
  const auto overfull = [&](const cpu_mask& cpus) {
    const cpu_mask outside = ~cpus;
    const auto confined = std::ranges::count_if(
        ranks, [&](const cpu_mask& other) { return (other & outside).none(); });
    return static_cast<std::size_t>(confined) > cpus.count();
  };
  return static_cast<double>(ranks.size()) > quota ||
         overfull(std::accumulate(ranks.begin(), ranks.end(), cpu_mask{}, std::bit_or{})) ||
         std::ranges::any_of(ranks, overfull);
}

} // namespace missive
