#pragma once

// A process that spawns has a launcher started for the new job, and writes to it over a stream
// socket: the text of its `build`, and an encoded `spawn_request`. The launcher writes back only if
// the job can't start, and then the reason. The socket closes when the job has ended.

#include "runtime/startup/job.hpp"

#include <map>

namespace missive {

/// Makes mpiexec such a launcher. Its standard input is a socket to whoever started it, which sends
/// `layout` pieces if it is mpiexec too, and then `spawn` with the requester's socket.
inline constexpr std::string_view spawn_flag = "--spawned-job";

/// Empty texts stand for the default.
struct spawned_program {
  [[nodiscard]] bool names_hosts() const noexcept { return !hosts.empty() || !hostfile.empty(); }

  std::vector<std::string> command;
  int ranks = 0;
  std::string folder{};
  /// Folders to look for the program in first, with colons between them.
  std::string search_path{};
  /// As for `--host` and `--hostfile`.
  std::string hosts{};
  std::string hostfile{};
  std::map<std::string, std::string> environment{};
};

struct spawn_request {
  std::vector<spawned_program> programs;
  /// The requester's own.
  std::vector<std::string> environment;
  std::string folder;
  /// For the new job.
  job_secret secret{};
  job_origin origin{};
  int universe_size = 0;
};

void fields(auto& archive, spawned_program& program) {
  archive(program.command, program.ranks, program.folder, program.search_path, program.hosts,
          program.hostfile, program.environment);
}

void fields(auto& archive, spawn_request& request) {
  archive(request.programs, request.environment, request.folder, request.secret, request.origin,
          request.universe_size);
}

} // namespace missive
