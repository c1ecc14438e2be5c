#include "tools/mpiexec/hosts/remote_start.hpp"

#include "base/error.hpp"
#include "runtime/startup/kernel_files.hpp"

#include <algorithm>

namespace missive {
namespace {

using names = std::initializer_list<std::string_view>;

/// A name that ends in `_` stands for all that start with it.
bool is_among(std::string_view name, names list) {
  return std::ranges::any_of(list, [&](std::string_view entry) {
    return entry.ends_with('_') ? name.starts_with(entry) : name == entry;
  });
}

/// One word for a remote shell, be it of Bourne's family or the C shell's.
std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text)
    word += letter == '\'' || letter == '!' || letter == '\\' ? format("'\\{}'", letter)
                                                              : std::string(1, letter);
  return word + "'";
}

std::vector<std::string> ssh_words(const std::string& host, const remote_options& remote) {
  const std::string command = format("exec {} {}", shell_word(agent_path(remote)), agent_flag);
  if (!remote.program.empty())
    return {remote.program, host, command};
  // Nobody could answer a prompt, and a terminal would garble the frames.
  return {"ssh", "-x", "-T", "-o", "BatchMode=yes", "--", host, command};
}

std::vector<std::string> srun_words(const std::string& host, const remote_options& remote) {
  return {remote.program.empty() ? "srun" : remote.program, "--nodelist=" + host, "--nodes=1",
          "--ntasks=1", "--ntasks-per-node=1",
          // The agent shares out all that the job has on its node, beside any other step.
          "--whole", "--overlap", "--cpu-bind=none", "--mpi=none", "--export=ALL", "--quiet",
          agent_path(remote), std::string(agent_flag)};
}

} // namespace

std::string agent_path(const remote_options& remote) {
  return remote.prefix.empty() ? program_path() : remote.prefix + "/bin/mpiexec";
}

agent_command command_to_start_agent(const std::string& host, bool is_here,
                                     const remote_options& remote) {
  variables environment = inherited_variables();
  if (is_here || remote.launcher == "fork")
    return {{is_here ? program_path() : agent_path(remote), std::string(agent_flag)}, environment};
  if (remote.launcher == "ssh" || (remote.launcher != "slurm" && !remote.program.empty()))
    return {ssh_words(host, remote), environment};
  if (remote.launcher != "slurm")
    fail(
        errc::invalid_argument,
        "--launcher {} cannot start ranks on {}: choose ssh, slurm or fork, or name a program with "
        "--launcher-exec",
        remote.launcher, host);
  // srun reads these as options, which would narrow the agent's share or divert its output.
  std::erase_if(environment, [](const auto& entry) {
    return is_among(entry.first,
                    {"SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK",
                     "SLURM_GPUS_PER_TASK", "SLURM_NTASKS_PER_", "SLURM_CPU_BIND_",
                     "SLURM_DISTRIBUTION", "SLURM_HOSTFILE", "SLURM_EXACT", "SLURM_HINT",
                     "SLURM_LABELIO", "SLURM_UNBUFFEREDIO", "SLURM_STDINMODE", "SLURM_STDOUTMODE",
                     "SLURM_STDERRMODE"});
  });
  return {srun_words(host, remote), environment};
}

variables adopt_environment(variables from_mpiexec) {
  variables own = inherited_variables();
  std::erase_if(from_mpiexec, [&](const auto& entry) {
    // A batch system grants devices host by host, but a user may also choose them for all.
    if (entry.first.ends_with("_VISIBLE_DEVICES"))
      return own.contains(entry.first) && own.contains("SLURMD_NODENAME");
    return is_among(entry.first, {"HOST", "HOSTNAME", "DISPLAY", "XAUTHORITY", "KRB5CCNAME", "SSH_",
                                  "XDG_SESSION_", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS",
                                  "SLURMD_NODENAME", "SLURM_NODEID", "SLURM_CPUS_ON_NODE",
                                  "SLURM_TOPOLOGY_", "SLURM_TASK_PID"});
  });
  from_mpiexec.merge(own);
  return from_mpiexec;
}

} // namespace missive
