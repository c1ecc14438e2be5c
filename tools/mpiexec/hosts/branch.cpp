#include "tools/mpiexec/hosts/branch.hpp"

#include "base/error.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "runtime/startup/record.hpp"
#include "tools/common/program.hpp"
#include "tools/mpiexec/hosts/remote_start.hpp"
#include "tools/mpiexec/process.hpp"

#include <fcntl.h>
#include <sys/wait.h>

namespace missive {
namespace {

/// How long ssh or srun gets to close down after its agent has.
constexpr std::chrono::seconds parting_time{5};

} // namespace

branch::branch(const assignment& whole, int first_host, int host_count, bool is_here,
               overseer& boss)
    : whole_(whole), first_host_(first_host), host_count_(host_count), is_here_(is_here),
      boss_(boss), output_(boss.relay().connect_hosts(STDOUT_FILENO, first_host == 0)),
      errors_(boss.relay().connect_hosts(STDERR_FILENO, first_host == 0)),
      complaints_(boss.relay().connect_hosts(STDERR_FILENO, false)) {}

const std::string& branch::host() const noexcept {
  return whole_.layout.host_names[first_host_];
}

std::chrono::seconds branch::time_limit() const noexcept {
  return std::chrono::seconds(whole_.options.remote.timeout_seconds);
}

void branch::start() try {
  const agent_command command = command_to_start_agent(host(), is_here_, whole_.options.remote);
  program_ = command.words[0];
  const string_array arguments(command.words);
  const string_array environment(command.environment);
  pipe_ends down = open_pipe();
  pipe_ends up = open_pipe();
  process_ =
      start_process({.program = program_.c_str(),
                     .arguments = arguments.data(),
                     .environment = environment.data(),
                     .standard_files = {down.reader.get(), up.writer.get(), complaints_.get()},
                     .signal_mask = boss_.inherited_mask(),
                     .own_session = true});
  complaints_.reset();
  link_.emplace(std::move(up.reader), std::move(down.writer));
  link_->deliver(STDOUT_FILENO, std::move(output_));
  link_->deliver(STDERR_FILENO, std::move(errors_));
  stage_ = stage::connecting;
  deadline_ = now() + time_limit();
} catch (const std::exception& failure) {
  give_up(format("cannot start ranks on {}: {}", host(), failure.what()), exit_status_of(failure));
}

void branch::send(topic about, std::string_view body) {
  if (stage_ != stage::linked)
    return;
  link_->send(about, body);
  // Rank 0 is on the first host. Until it starts, the input is left for others.
  if (about == topic::start && first_host_ == 0)
    link_->forward(STDIN_FILENO, unique_fd(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)));
}

void branch::watch(event_set& events) {
  events.by(deadline_);
  if (link_)
    link_->watch(events);
}

std::optional<frame> branch::attend() try {
  if (stage_ == stage::connecting)
    await_greeting();
  if (stage_ == stage::linked)
    return listen();
  if (stage_ == stage::gone && now() >= deadline_)
    drop();
  return {};
} catch (const error& failure) {
  give_up(format("cannot understand Missive's agent on {}: {}", host(), failure.what()));
  return {};
}

void branch::await_greeting() {
  if (const std::optional<greeting> hello = link_->take_greeting()) {
    if (hello->build.version != wire::version)
      return give_up(
          wire::describe_mismatch("the agent", hello->build, "mpiexec", wire::build::own()));
    assignment share = whole_;
    share.first_host = first_host_;
    share.host_count = host_count_;
    link_->send(topic::assignment, encode_assignment(std::move(share), hello->public_key));
    link_->expect_life_within(time_limit());
    stage_ = stage::linked;
    deadline_ = never;
  } else if (link_->is_closed() && process_ == 0) {
    // Shells say 127 for a missing program, and srun passes on ENOENT.
    const int status = WIFEXITED(wait_status_) ? WEXITSTATUS(wait_status_) : 0;
    give_up(format("cannot start ranks on {} from {}: {} {}{}", host(), own_host_name(), program_,
                   describe_end(wait_status_),
                   status == 127 || status == ENOENT
                       ? format(". If Missive is not at {} there, give its folder with --prefix.",
                                agent_path(whole_.options.remote))
                       : ""));
  } else if (now() >= deadline_) {
    give_up(format(
        "cannot start ranks on {} from {}: no answer through {} within {} s (see --host-timeout)",
        host(), own_host_name(), program_, time_limit().count()));
  }
}

std::optional<frame> branch::listen() {
  while (std::optional<frame> news = link_->take_frame()) {
    if (news->about != topic::progress)
      return news;
    report_ = {};
    decode(news->body, report_);
    boss_.state().include(report_);
  }
  if (link_->is_closed()) {
    const bool said_all = link_->has_ended(STDOUT_FILENO) && link_->has_ended(STDERR_FILENO);
    if (!report_.ended || (!said_all && !report_.outcome.fatal))
      boss_.state().condemn(cause::launcher, EXIT_FAILURE,
                            format("{} lost its connection to {}", own_host_name(), host()));
    link_->close();
    stage_ = stage::gone;
    deadline_ = now() + parting_time;
  } else if (link_->is_silent()) {
    give_up(format("{} has heard nothing from {} for {} s: that host or its network is down",
                   own_host_name(), host(), time_limit().count()));
  }
  return {};
}

void branch::record_exit(pid_t process, int wait_status) {
  if (process != process_)
    return;
  process_ = 0;
  wait_status_ = wait_status;
}

void branch::stop() {
  if (stage_ == stage::linked)
    send(topic::stop);
  else if (stage_ != stage::gone)
    drop();
}

void branch::give_up(std::string reason, int status) {
  boss_.state().condemn(cause::launcher, status, std::move(reason));
  drop();
}

void branch::drop() {
  if (link_)
    link_->close();
  // ssh's group holds any proxy command, but srun's holds the helper that must cancel its step.
  if (process_ != 0)
    ::kill(whole_.options.remote.launcher == "slurm" ? process_ : -process_, SIGKILL);
  output_.reset();
  errors_.reset();
  complaints_.reset();
  stage_ = stage::gone;
  deadline_ = never;
}

bool branch::is_over() const noexcept {
  return stage_ == stage::gone && process_ == 0 && !(link_ && link_->is_delivering());
}

} // namespace missive
