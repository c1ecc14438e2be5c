#include "tools/mpiexec/spawns/offspring.hpp"

#include "base/text.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "runtime/startup/record.hpp"
#include "runtime/startup/spawn_request.hpp"
#include "tools/mpiexec/process.hpp"
#include "tools/mpiexec/spawns/spawned_job.hpp"

#include <sys/wait.h>

namespace missive {

void offspring::start(int parent_rank, const unique_fd& requester) try {
  const std::string program = program_path();
  const string_array arguments(std::vector{program, std::string(spawn_flag)});
  auto [ours, theirs] = wire::open_pair(SOCK_SEQPACKET);
  const std::string tag = format("[spawn {}] ", started_ + 1);
  const unique_fd output = boss_.relay().connect_later(STDOUT_FILENO, tag);
  const unique_fd errors = boss_.relay().connect_later(STDERR_FILENO, tag);
  const pid_t process = start_process({.program = program.c_str(),
                                       .arguments = arguments.data(),
                                       .environment = environ,
                                       .standard_files = {theirs.get(), output.get(), errors.get()},
                                       .signal_mask = boss_.inherited_mask(),
                                       .descriptor_limit = &descriptor_limit_});
  theirs.reset();
  const std::string text =
      encode(heritage{share_.options.remote, share_.options.tag_output, share_.options.on_deadlock,
                      share_.spare_slots, started_++});
  for (std::size_t start = 0; start < text.size(); start += wire::longest_text)
    wire::send(ours.get(), wire::kind::layout, 0, std::string_view(text).substr(start));
  wire::send(ours.get(), wire::kind::spawn, 0, {}, requester.get());
  running_.push_back({process, parent_rank, std::move(ours)});
} catch (const std::exception& failure) {
  refuse_spawn(requester, failure.what());
}

void offspring::watch(event_set& events) {
  for (launcher& child : running_)
    events.on(child.line.get(), POLLIN, [this, &child] { hear(child); });
}

void offspring::hear(launcher& child) {
  const wire::message last = wire::receive(child.line.get());
  child.line.reset();
  if (last.what != wire::kind::abort && last.what != wire::kind::leave)
    return;
  const std::string reason =
      format("in a job that rank {} spawned, {}", child.parent_rank, last.text);
  progress& state = boss_.state();
  if (last.what == wire::kind::abort)
    state.condemn(cause::exit, last.number, reason);
  else if (state.outcome.status == 0)
    state.outcome = {last.number, reason, false, cause::exit};
  child.has_reported = true;
}

void offspring::record_exit(pid_t process, int wait_status) {
  const auto found = std::ranges::find(running_, process, &launcher::process);
  if (found == running_.end())
    return;
  // If only its front was killed, the rest holds the line open for a moment more.
  if (pollfd ready{found->line.get(), POLLIN, 0}; ::poll(&ready, 1, 0) > 0)
    hear(*found);
  if (wait_status != 0 && !found->has_reported)
    boss_.state().condemn(cause::launcher,
                          WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status)
                                                   : WEXITSTATUS(wait_status),
                          format("the launcher of a job that rank {} spawned {}",
                                 found->parent_rank, describe_end(wait_status)));
  running_.erase(found);
}

void offspring::signal_all(int signal) const noexcept {
  for (const launcher& child : running_)
    ::kill(child.process, signal);
}

} // namespace missive
