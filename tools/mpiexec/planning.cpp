#include "base/error.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/job_server.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "tools/mpiexec/assignment.hpp"
#include "tools/mpiexec/hosts/allocation.hpp"

#include <algorithm>
#include <cctype>
#include <climits>
#include <set>

namespace missive {
namespace {

std::string lowered(std::string_view name) {
  std::string result(name);
  for (char& letter : result)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

/// Gives each host one number, however it is spelt.
class host_register {
public:
  explicit host_register(const remote_options& remote) : remote_(remote) {}

  int number_of(const std::string& name) {
    const auto [entry, is_new] =
        numbers_.emplace(is_this_host(name, remote_) ? "" : lowered(name), names.size());
    if (is_new)
      // Other hosts may have to reach it, which they can't as "localhost".
      names.push_back(entry->first.empty() ? own_name() : name);
    return entry->second;
  }

  std::vector<std::string> names;

private:
  [[nodiscard]] std::string own_name() const {
    const std::string node(environment_text("SLURMD_NODENAME"));
    return remote_.launcher == "slurm" && !node.empty() ? node : own_host_name();
  }

  const remote_options& remote_;
  std::map<std::string, int> numbers_;
};

int checked_size(std::int64_t ranks) {
  if (ranks > INT_MAX)
    fail(errc::invalid_argument, "a job can have at most {} ranks, not {}", INT_MAX, ranks);
  return static_cast<int>(ranks);
}

int total_of(std::span<const host_run> runs) {
  std::int64_t ranks = 0;
  for (const host_run& run : runs)
    ranks += run.ranks;
  return checked_size(ranks);
}

/// One round of dealing ranks out to `hosts`: by their slots, or `each` to every one.
std::vector<host_run> round_of(const host_list& hosts, int each, host_register& known) {
  std::vector<host_run> runs;
  std::set<int> seen;
  for (const host_slots& host : hosts)
    if (const int number = known.number_of(host.name); each == 0 || seen.insert(number).second)
      runs.push_back({number, each > 0 ? each : host.slots});
  return runs;
}

/// The same ranks on each host, but dealt one at a time.
std::vector<host_run> one_by_one(std::span<const host_run> round) {
  std::map<int, int> slots;
  for (const host_run& run : round)
    slots[run.host] += run.ranks;
  std::vector<host_run> runs;
  while (!slots.empty()) {
    for (auto& [host, left] : slots) {
      runs.push_back({host, 1});
      --left;
    }
    std::erase_if(slots, [](const auto& entry) { return entry.second == 0; });
    // Equal shares repeat by themselves.
    if (runs.size() == slots.size() && std::ranges::all_of(slots, [&](const auto& entry) {
          return entry.second == slots.begin()->second;
        }))
      break;
  }
  return runs;
}

/// Deals `ranks` out in rounds, after `skipped` that earlier programs have taken.
void deal(std::span<const host_run> round, int skipped, int ranks, std::vector<host_run>& pattern) {
  for (std::size_t turn = 0; ranks > 0; ++turn) {
    const host_run& run = round[turn % round.size()];
    const int taken = std::min(skipped, run.ranks);
    skipped -= taken;
    if (const int given = std::min(run.ranks - taken, ranks); given > 0) {
      pattern.push_back({run.host, given});
      ranks -= given;
    }
  }
}

void choose_launcher(job_options& job, const allocation& batch) {
  if (!job.remote.launcher.empty())
    return;
  std::set<std::string> granted;
  for (const host_slots& host : batch.hosts)
    granted.insert(lowered(host.name));
  bool within_slurm = batch.is_slurm;
  for (const app_options& app : job.apps)
    for (const host_slots& host : app.hosts)
      within_slurm = within_slurm && granted.contains(lowered(host.name));
  job.remote.launcher = within_slurm ? "slurm" : "ssh";
}

/// Counts the slots of `round` that the job's ranks leave free.
void note_spare_slots(assignment& job, std::span<const host_run> round,
                      const std::vector<std::string>& names) {
  job_layout& layout = job.layout;
  std::map<std::string, int> taken;
  for (int host = 0; host < layout.hosts.host_count(); ++host)
    taken[layout.host_names[host]] = layout.hosts.count_on(host);
  std::int64_t slots = layout.hosts.size();
  for (const host_run& run : round) {
    const std::string& name = names[run.host];
    const int used = std::min(taken[name], run.ranks);
    taken[name] -= used;
    slots += run.ranks - used;
    if (used < run.ranks) {
      job.spare_slots.push_back({name, run.ranks - used});
      layout.has_spare_hosts |= job.host_count > 1 || name != layout.host_names[0];
    }
  }
  layout.universe_size = static_cast<int>(std::min<std::int64_t>(slots, INT_MAX));
  if (!layout.has_spare_hosts)
    job.spare_slots.clear();
}

} // namespace

bool is_this_host(std::string_view host, const remote_options& remote) {
  // A shell that salloc started may be on one of the nodes, but outside the job's share of it.
  if (remote.launcher == "slurm")
    return host == environment_text("SLURMD_NODENAME");
  const std::string name = lowered(host);
  const std::string own = lowered(own_host_name());
  return name == "localhost" || name == "127.0.0.1" || name == "::1" || name == own ||
         name == own.substr(0, own.find('.'));
}

assignment plan_job(job_options options) {
  const allocation batch = find_allocation();
  choose_launcher(options, batch);
  const bool were_named = !options.apps[0].hosts.empty();
  const host_list usual = were_named            ? options.apps[0].hosts
                          : batch.hosts.empty() ? host_list{{"localhost", 1}}
                                                : batch.hosts;
  const int each = options.ranks_per_host > 0 ? options.ranks_per_host
                                              : implied_ranks(options.binding, affinity_of(0));
  host_register known(options.remote);
  std::vector<host_run> pattern;
  std::int64_t size = 0;
  int dealt = 0;
  const bool share_hosts = std::ranges::all_of(
      std::span(options.apps).subspan(1), [](const app_options& app) { return app.hosts.empty(); });
  for (app_options& app : options.apps) {
    const bool is_usual = app.hosts.empty() || &app == options.apps.data();
    std::vector<host_run> round = round_of(is_usual ? usual : app.hosts, each, known);
    const int slots = total_of(round);
    if (app.ranks == 0 && (each > 0 || were_named || !app.hosts.empty()))
      app.ranks = slots;
    else if (app.ranks == 0 && options.apps.size() == 1)
      app.ranks = batch.hosts.empty() ? static_cast<int>(affinity_of(0).count()) : slots;
    app.ranks = std::max(app.ranks, 1);
    size = checked_size(size + app.ranks);

    if (options.binding.by_host)
      round = one_by_one(round);
    if (share_hosts)
      pattern = round;
    else
      deal(round, is_usual ? std::exchange(dealt, dealt + app.ranks) : 0, app.ranks, pattern);
  }

  // The map numbers the hosts that get ranks, in the order of their first ones.
  host_map hosts(pattern, static_cast<int>(size));
  std::vector<std::string> names;
  std::set<int> named;
  for (const host_run& run : pattern)
    if (std::cmp_less(names.size(), hosts.host_count()) && named.insert(run.host).second)
      names.push_back(known.names[run.host]);

  assignment job;
  job.host_count = hosts.host_count();
  job.layout = new_job_layout(std::move(hosts), std::move(names));
  job.layout.outlives_ranks = options.survive;
  if (were_named || !batch.hosts.empty())
    note_spare_slots(job, round_of(usual, each, known), known.names);
  job.options = std::move(options);
  job.to_terminal = ::isatty(STDOUT_FILENO) == 1;
  return job;
}

} // namespace missive
