#include "tools/mpiexec/spawner.hpp"

#include "base/error.hpp"
#include "runtime/startup/cpu_quota.hpp"
#include "runtime/startup/environment.hpp"
#include "tools/common/program.hpp"
#include "tools/mpiexec/hosts/remote_start.hpp"
#include "tools/mpiexec/process.hpp"

namespace missive {
namespace {

/// Makes the app's folder mean what it means to mpiexec, and checks it.
void settle_folder(app_options& app, const std::string& mpiexec_folder) {
  // An agent moves there if it can, since a program's name may be relative to it in any case.
  const bool is_elsewhere = !mpiexec_folder.empty() && ::chdir(mpiexec_folder.c_str()) != 0;
  if (is_elsewhere && !app.folder.starts_with('/'))
    fail_with_errno(
        format("enter mpiexec's working folder {} (-wdir names another)", mpiexec_folder));
  if (!app.folder.empty() && ::access((app.folder + "/.").c_str(), X_OK) != 0)
    fail_with_errno(format("enter the working folder {}", app.folder));
}

void complete_environment(app_options& app, const assignment& share) {
  if (app.folder.starts_with('/'))
    app.environment.emplace("PWD", app.folder);
  variables inherited =
      share.folder.empty() ? inherited_variables() : adopt_environment(share.inherited);
  std::erase_if(inherited, [](const auto& entry) { return describes_foreign_job(entry.first); });
  if (!app.folder.empty())
    inherited.erase("PWD");
  else if (!share.folder.empty())
    inherited["PWD"] = share.folder;
  // Merging keeps the values that are there, so the most specific come first.
  app.environment.merge(variables(share.options.environment));
  app.environment.merge(inherited);
  stand_in_for_mpi(app.environment);
}

} // namespace

spawner::spawner(const assignment& share, const sigset_t& rank_signal_mask)
    : share_(share), signal_mask_(rank_signal_mask), no_input_(open_null_device()) {
  reserve_descriptors(share.layout.hosts.count_on(share.first_host));
  ranks_ = share.layout.hosts.ranks_on(share.first_host);
  for (const int rank : ranks_)
    apps_.try_emplace(share.app_of(rank), share.options.apps[share.app_of(rank)]);
  for (auto& [number, app] : apps_) {
    settle_folder(app, share.folder);
    complete_environment(app, share);
    programs_[number] = find_program(app.command[0], app.environment, app.folder);
  }
  bindings_ = place_ranks(share.options.binding, static_cast<int>(ranks_.size()), affinity_of(0));
}

void spawner::reserve_descriptors(std::size_t ranks) {
  // Each rank's output, errors and connection, and a few of our own.
  const std::size_t needed =
      (share_.layout.outlives_ranks ? 4 : 3) * ranks + (share_.folder.empty() ? 24 : 32);
  ::getrlimit(RLIMIT_NOFILE, &descriptor_limit_);
  if (needed > descriptor_limit_.rlim_max)
    fail(errc::system, "{} ranks need {} open files, but the hard limit is {}: raise `ulimit -Hn`",
         ranks, needed, descriptor_limit_.rlim_max);
  const rlimit raised{descriptor_limit_.rlim_max, descriptor_limit_.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &raised);
}

job_plan spawner::plan() const {
  const std::vector<cpu_mask> affinities =
      bindings_.empty() ? std::vector(ranks_.size(), affinity_of(0)) : bindings_;
  job_plan plan{
      share_.layout, share_.first_host, {}, is_crowded(affinities, cpu_quota()), ::getpid()};
  for (const int rank : ranks_)
    plan.app_numbers[rank] = share_.app_of(rank);
  return plan;
}

pid_t spawner::spawn(int rank, std::uint64_t server_id, output_relay& relay) {
  const host_map& hosts = share_.layout.hosts;
  const int index = hosts.index_on_host(rank);
  app_options& app = apps_[share_.app_of(rank)];
  app.environment[job_variable] = format("{}", server_id);
  app.environment[rank_variable] = format("{}", rank);
  app.environment[size_variable] = format("{}", hosts.size());
  app.environment[local_rank_variable] = format("{}", index);
  app.environment[local_size_variable] = format("{}", ranks_.size());
  const string_array arguments(app.command);
  const string_array environment(app.environment);
  const unique_fd output = relay.connect(rank, STDOUT_FILENO);
  const unique_fd errors = relay.connect(rank, STDERR_FILENO);
  return start_process(
      {.program = programs_[share_.app_of(rank)].c_str(),
       .arguments = arguments.data(),
       .environment = environment.data(),
       .standard_files = {rank == 0 ? STDIN_FILENO : no_input_.get(), output.get(), errors.get()},
       .signal_mask = signal_mask_,
       .folder = app.folder.empty() ? nullptr : app.folder.c_str(),
       .binding = bindings_.empty() ? nullptr : &bindings_[index],
       .descriptor_limit = &descriptor_limit_});
}

} // namespace missive
