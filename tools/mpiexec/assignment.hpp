#pragma once

#include "runtime/startup/record.hpp"
#include "tools/mpiexec/options.hpp"

namespace missive {

/// A job, and the hosts of it that one process answers for.
struct assignment {
  /// Each program's `ranks` is settled, and so is the launcher.
  job_options options;
  job_layout layout;
  int first_host = 0;
  int host_count = 1;
  /// mpiexec's environment and working folder. Both are empty in mpiexec itself, if no agent runs.
  variables inherited;
  std::string folder;
  /// Whether mpiexec's output goes to a terminal.
  bool to_terminal = false;
  /// Where spawned processes go by default. Empty for their parent's host.
  host_list spare_slots;

  [[nodiscard]] bool covers(int rank) const noexcept;
  [[nodiscard]] int app_of(int rank) const noexcept;
};

void fields(auto& archive, host_slots& host) {
  archive(host.name, host.slots);
}

void fields(auto& archive, remote_options& remote) {
  archive(remote.launcher, remote.program, remote.prefix, remote.fan_out, remote.timeout_seconds);
  record_reader::require(remote.fan_out > 0 && remote.timeout_seconds > 0);
}

/// Decides how many ranks there are, and on which hosts.
[[nodiscard]] assignment plan_job(job_options options);

/// Whether processes for `host` may be started from here, with no launcher between.
[[nodiscard]] bool is_this_host(std::string_view host, const remote_options& remote);

class secret_receiver;

/// An assignment as it goes to an agent, and back. The secret is sealed for that agent alone.
[[nodiscard]] std::string encode_assignment(assignment share, std::string_view public_key);
[[nodiscard]] assignment decode_assignment(std::string_view bytes, const secret_receiver& keys);

} // namespace missive
