#include "runtime/startup/pmi/census.hpp"

#include "base/error.hpp"
#include "runtime/startup/cores.hpp"
#include "runtime/startup/cpu_quota.hpp"
#include "runtime/startup/job_server.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "runtime/startup/record.hpp"
#include "runtime/startup/sealing.hpp"

#include <algorithm>
#include <climits>

namespace missive {
namespace {

/// What each rank tells rank 0.
struct card {
  std::string host_name;
  /// Tells apart hosts of one name, and network namespaces of one host.
  std::string host_identity;
  /// Where the rank may run, as the CPUs at which its mask changes.
  std::vector<unsigned> cpu_edges;
  /// Whole CPUs' worth of time.
  int quota = 0;
  std::string public_key;
};

void fields(auto& archive, card& rank) {
  archive(rank.host_name, rank.host_identity, rank.cpu_edges, rank.quota, rank.public_key);
}

card own_card(const secret_receiver& keys) {
  card own{own_host_name(),
           own_network_id(),
           {},
           static_cast<int>(std::min<double>(cpu_quota(), INT_MAX)),
           keys.public_key()};
  const cpu_mask allowed = affinity_of(0);
  for (unsigned cpu = 0; cpu < allowed.size(); ++cpu)
    if (allowed[cpu] != (own.cpu_edges.size() % 2 == 1))
      own.cpu_edges.push_back(cpu);
  return own;
}

bool is_crowded(std::span<const card> ranks) {
  std::vector<cpu_mask> affinities(ranks.size());
  for (std::size_t index = 0; index < ranks.size(); ++index)
    for (const unsigned edge : ranks[index].cpu_edges)
      affinities[index] ^= ~cpu_mask{} << edge;
  return missive::is_crowded(affinities, ranks[0].quota);
}

/// The pattern's shortest round, so that a cyclic layout stays small.
std::span<const host_run> first_round(std::span<const host_run> ranks) {
  for (std::size_t period = 1; period < ranks.size(); ++period)
    if (ranks[period] == ranks[0] && ranks[period - 1] != ranks[0] &&
        std::ranges::equal(ranks.subspan(period), ranks.first(ranks.size() - period)))
      return ranks.first(period);
  return ranks;
}

/// Rank 0's part: reads every card, and publishes the layout and each host's share.
void publish_results(process_manager& launcher) {
  std::map<std::string, int> numbers;
  std::vector<std::vector<card>> hosts;
  std::vector<host_run> pattern;
  for (int rank = 0; rank < launcher.size; ++rank) {
    const std::string bytes = launcher.get(rank, "card");
    // That rank is ending the job, and knows better what to say.
    if (!bytes.starts_with(encode(std::string(wire::version))))
      return;
    std::string version;
    card its;
    decode(bytes, version, its);
    const int host =
        numbers.emplace(its.host_identity + '/' + its.host_name, hosts.size()).first->second;
    hosts.resize(numbers.size());
    hosts[host].push_back(std::move(its));
    pattern.push_back({host, 1});
  }

  job_layout layout = new_job_layout(host_map(first_round(pattern), launcher.size), {});
  const job_secret secret = std::exchange(layout.secret, {});
  for (const std::vector<card>& ranks : hosts) {
    const bool crowded = is_crowded(ranks);
    launcher.put(format("host{}", layout.host_names.size()),
                 encode(crowded, seal(secret, ranks[0].public_key)));
    layout.host_names.push_back(ranks[0].host_name);
    layout.any_host_crowded = layout.any_host_crowded || crowded;
  }
  launcher.put("layout", encode(layout));
}

} // namespace

census take_census(process_manager& launcher) {
  const secret_receiver keys;
  // The name and the form of "build" are the same in every version.
  if (launcher.rank == 0)
    launcher.put("build", wire::build::own().text());
  launcher.put("card", encode(std::string(wire::version), own_card(keys)));
  launcher.fence();

  const wire::build first = wire::build::from_text(launcher.get(0, "build"));
  if (first.version != wire::version)
    fail(errc::system, "{}",
         wire::describe_mismatch(format("rank {}", launcher.rank), wire::build::own(), "rank 0",
                                 first));
  if (launcher.rank == 0)
    publish_results(launcher);
  launcher.fence();

  census result;
  decode(launcher.get(0, "layout"), result.layout);
  const host_map& hosts = result.layout.hosts;
  record_reader::require(hosts.size() == launcher.size);
  if (hosts.index_on_host(launcher.rank) == 0) {
    std::string sealed;
    decode(launcher.get(0, format("host{}", hosts.host_of(launcher.rank))), result.crowded, sealed);
    result.layout.secret = keys.unseal(sealed);
  }
  return result;
}

} // namespace missive
