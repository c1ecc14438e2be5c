#include "tools/mpiexec/hosts/allocation.hpp"

#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"

namespace missive {

namespace {

std::string_view first_label(std::string_view name) {
  return name.substr(0, name.find('.'));
}

host_list pbs_hosts() {
  const std::string file(environment_text("PBS_NODEFILE"));
  if (file.empty())
    return {};
  host_list hosts = read_hostfile(file);
  // The script runs on the first host, which PBS may know under another domain than its own.
  if (const std::string first = hosts[0].name; first_label(first) == first_label(own_host_name()))
    for (host_slots& host : hosts)
      host.name = host.name == first ? "localhost" : host.name;
  return hosts;
}

} // namespace

allocation find_allocation() {
  // A job that a rank starts has no claim to the outer job's hosts.
  if (!environment_text(job_variable).empty())
    return {};
  constexpr const char* nodes = "SLURM_JOB_NODELIST";
  if (environment_text("SLURM_JOB_ID").empty() || environment_text(nodes).empty())
    return {pbs_hosts(), false};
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
