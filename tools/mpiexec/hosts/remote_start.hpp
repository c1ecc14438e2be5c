#pragma once

#include "tools/mpiexec/options.hpp"

namespace missive {

/// The only argument of an mpiexec that is an agent.
inline constexpr std::string_view agent_flag = "--missive-agent";

/// What runs an agent on a host, with the agent's standard files as its own.
struct agent_command {
  std::vector<std::string> words;
  variables environment;
};

/// `is_here` says that no launcher is needed. Throws if `remote` names one that we don't know.
[[nodiscard]] agent_command command_to_start_agent(const std::string& host, bool is_here,
                                                   const remote_options& remote);

/// Where mpiexec is expected on other hosts.
[[nodiscard]] std::string agent_path(const remote_options& remote);

/// What an agent's ranks inherit: mpiexec's variables over the agent's, except those that describe
/// a host or a login.
[[nodiscard]] variables adopt_environment(variables from_mpiexec);

} // namespace missive
