#include "tools/mpiexec/assignment.hpp"

#include "runtime/startup/sealing.hpp"

#include <algorithm>

namespace missive {

// An agent needs neither the hosts as they were given nor the time-out.

void fields(auto& archive, placement& wanted) {
  archive(wanted.map_by, wanted.ranks_per_part, wanted.bind_to, wanted.width);
  record_reader::require(wanted.map_by <= level::machine && wanted.bind_to <= level::machine &&
                         wanted.ranks_per_part != 0 && wanted.width > 0);
}

void fields(auto& archive, app_options& app) {
  archive(app.ranks, app.command, app.environment, app.folder);
  record_reader::require(!app.command.empty());
}

void fields(auto& archive, assignment& share) {
  job_options& job = share.options;
  archive(job.apps, job.environment, job.binding, job.remote, job.tag_output, share.layout,
          share.first_host, share.host_count, share.inherited, share.folder, share.to_terminal,
          share.spare_slots);
  std::int64_t ranks = 0;
  for (const app_options& app : job.apps)
    ranks += app.ranks;
  record_reader::require(ranks == share.layout.hosts.size() && share.host_count > 0 &&
                         share.host_count <= share.layout.hosts.host_count() - share.first_host);
}

bool assignment::covers(int rank) const noexcept {
  const int offset = layout.hosts.host_of(rank) - first_host;
  return offset >= 0 && offset < host_count;
}

int assignment::app_of(int rank) const noexcept {
  int number = 0;
  while ((rank -= options.apps[number].ranks) >= 0)
    ++number;
  return number;
}

std::string encode_assignment(assignment share, std::string_view public_key) {
  const std::string sealed = seal(std::exchange(share.layout.secret, {}), public_key);
  return encode(share, sealed);
}

assignment decode_assignment(std::string_view bytes, const secret_receiver& keys) {
  assignment share;
  std::string sealed;
  decode(bytes, share, sealed);
  share.layout.secret = keys.unseal(sealed);
  return share;
}

} // namespace missive
