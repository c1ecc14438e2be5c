#include "tools/mpiexec/hosts/allocation.hpp"

#include "base/error.hpp"
#include "runtime/startup/environment.hpp"

namespace missive {

allocation find_allocation() {
  constexpr const char* nodes = "SLURM_JOB_NODELIST";
  if (environment_text("SLURM_JOB_ID").empty() || environment_text(nodes).empty()) {
    const std::string pbs_file(environment_text("PBS_NODEFILE"));
    return {pbs_file.empty() ? host_list{} : read_hostfile(pbs_file), false};
  }
  host_list hosts = parse_host_list(environment_text(nodes), nodes);
  // Inside a step, the first describes only that step's nodes.
  for (const char* name : {"SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE"})
    if (const auto counts = parse_slurm_counts(environment_text(name));
        counts.size() == hosts.size()) {
      for (std::size_t index = 0; index < hosts.size(); ++index)
        hosts[index].slots = counts[index];
      break;
    }
  std::erase_if(hosts, [](const host_slots& host) { return host.slots == 0; });
  return {hosts, true};
}

} // namespace missive
