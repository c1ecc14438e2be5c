#include "tools/mpiexec/spawner.hpp"

#include "base/error.hpp"
#include "runtime/startup/cpu_quota.hpp"
#include "runtime/startup/environment.hpp"
#include "tools/common/program.hpp"

#include <fcntl.h>
#include <sys/prctl.h>

#include <array>
#include <cerrno>

namespace missive {
namespace {

/// All that a child needs between `vfork` and `exec`, where it must not allocate.
struct launch {
  const char* program;
  char* const* arguments;
  char* const* environment;
  const std::string& folder;
  std::array<int, 3> standard_files;
  const cpu_mask* binding;
  const sigset_t& signal_mask;
  const rlimit& descriptor_limit;
  pid_t parent;
};

/// Returns only on failure, with `errno` set.
void become_rank(const launch& rank) noexcept {
  for (int file = 0; file < 3; ++file)
    if (::dup2(rank.standard_files[file], file) < 0)
      return;
  if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != rank.parent)
    return;
  if (!rank.folder.empty() && ::chdir(rank.folder.c_str()) != 0)
    return;
  if (rank.binding != nullptr && !set_affinity(*rank.binding))
    return;
  ::setrlimit(RLIMIT_NOFILE, &rank.descriptor_limit);
  ::sigprocmask(SIG_SETMASK, &rank.signal_mask, nullptr);
  // Unlike execve, this hands a script with no #! line to the shell.
  ::execvpe(rank.program, rank.arguments, rank.environment);
}

/// `posix_spawn` can set neither a parent-death signal nor affinity, and `fork` copies page tables.
pid_t start(const launch& rank) {
  // The child runs in our memory until it execs or exits, so its error arrives here.
  volatile int failure = 0;
  const pid_t child = ::vfork();
  if (child == 0) {
    become_rank(rank);
    failure = errno;
    ::_exit(127);
  }
  if (child < 0)
    fail_with_errno("start another process (see `ulimit -u`)");
  if (failure != 0)
    throw launch_error(rank.program, failure);
  return child;
}

void complete_environment(app_options& app, variables job_wide) {
  if (app.folder.starts_with('/'))
    app.environment.emplace("PWD", app.folder);
  variables inherited = inherited_variables();
  std::erase_if(inherited, [](const auto& entry) { return describes_foreign_job(entry.first); });
  if (!app.folder.empty())
    inherited.erase("PWD");
  // Merging keeps the values that are there, so the most specific come first.
  app.environment.merge(job_wide);
  app.environment.merge(inherited);
  stand_in_for_mpi(app.environment);
}

} // namespace

spawner::spawner(job_options options, const sigset_t& rank_signal_mask)
    : options_(std::move(options)), signal_mask_(rank_signal_mask),
      no_input_(::open("/dev/null", O_RDONLY | O_CLOEXEC)) {
  if (!no_input_)
    fail_with_errno("open /dev/null");
  std::size_t ranks = 0;
  for (const app_options& app : options_.apps)
    ranks += app.ranks;
  reserve_descriptors(ranks);

  for (app_options& app : options_.apps) {
    if (!app.folder.empty() && ::access((app.folder + "/.").c_str(), X_OK) != 0)
      fail_with_errno(format("enter the working folder {}", app.folder));
    complete_environment(app, options_.environment);
    app_numbers_.insert(app_numbers_.end(), app.ranks, static_cast<int>(programs_.size()));
    programs_.push_back(find_program(app.command[0], app.environment, app.folder));
  }
  bindings_ = place_ranks(options_.binding, size(), affinity_of(0));
}

void spawner::reserve_descriptors(std::size_t ranks) {
  // Each rank's output, errors and connection, and a few of our own.
  const std::size_t needed = 3 * ranks + 24;
  ::getrlimit(RLIMIT_NOFILE, &descriptor_limit_);
  if (needed > descriptor_limit_.rlim_max)
    fail(errc::system, "{} ranks need {} open files, but the hard limit is {}: raise `ulimit -Hn`",
         ranks, needed, descriptor_limit_.rlim_max);
  const rlimit raised{descriptor_limit_.rlim_max, descriptor_limit_.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &raised);
}

job_plan spawner::plan() const {
  const std::vector<cpu_mask> affinities =
      bindings_.empty() ? std::vector(app_numbers_.size(), affinity_of(0)) : bindings_;
  job_plan plan{new_job_layout(size()), {}, is_crowded(affinities, cpu_quota()), ::getpid()};
  plan.layout.any_host_crowded = plan.crowded;
  for (int rank = 0; rank < size(); ++rank)
    plan.app_numbers[rank] = app_numbers_[rank];
  return plan;
}

pid_t spawner::spawn(int rank, std::uint64_t job_id, output_relay& relay) {
  app_options& app = options_.apps[app_numbers_[rank]];
  app.environment[job_variable] = format("{}", job_id);
  app.environment[rank_variable] = format("{}", rank);
  app.environment[size_variable] = format("{}", size());
  const string_array arguments(app.command);
  const string_array environment(app.environment);
  const unique_fd output = relay.connect(rank, STDOUT_FILENO);
  const unique_fd errors = relay.connect(rank, STDERR_FILENO);
  return start(
      {.program = programs_[app_numbers_[rank]].c_str(),
       .arguments = arguments.data(),
       .environment = environment.data(),
       .folder = app.folder,
       .standard_files = {rank == 0 ? STDIN_FILENO : no_input_.get(), output.get(), errors.get()},
       .binding = bindings_.empty() ? nullptr : &bindings_[rank],
       .signal_mask = signal_mask_,
       .descriptor_limit = descriptor_limit_,
       .parent = ::getpid()});
}

} // namespace missive
