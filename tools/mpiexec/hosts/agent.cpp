#include "tools/mpiexec/hosts/agent.hpp"

#include "base/error.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "runtime/startup/record.hpp"
#include "runtime/startup/sealing.hpp"
#include "tools/common/program.hpp"
#include "tools/mpiexec/overseer.hpp"
#include "tools/mpiexec/process.hpp"

#include <fcntl.h>

namespace missive {
namespace {

/// How long to wait for the parent, while we don't know the job's own limit.
constexpr std::chrono::seconds first_contact_time{20};

unique_fd copy_of(int file) {
  return unique_fd(::fcntl(file, F_DUPFD_CLOEXEC, 0));
}

/// Handles the link's events once. Returns false if the parent is gone, or `deadline` has passed.
bool tend(host_link& parent, moment deadline) {
  if (parent.is_closed() || now() >= deadline)
    return false;
  event_set events;
  events.by(deadline);
  parent.watch(events);
  events.wait();
  return true;
}

assignment await_assignment(host_link& parent) {
  const secret_receiver keys;
  parent.send_greeting({wire::build::own(), keys.public_key()});
  for (const moment deadline = now() + first_contact_time; tend(parent, deadline);)
    if (const std::optional<frame> first = parent.take_frame()) {
      record_reader::require(first->about == topic::assignment);
      return decode_assignment(first->body, keys);
    }
  fail(errc::system, "no job came from mpiexec");
}

/// From here on, this process's standard files are mpiexec's, so the rest needn't know the
/// difference.
void carry_standard_files(host_link& parent) {
  pipe_ends input = open_pipe();
  ::dup2(input.reader.get(), STDIN_FILENO);
  parent.deliver(STDIN_FILENO, std::move(input.writer));
  for (const int file : {STDOUT_FILENO, STDERR_FILENO}) {
    pipe_ends output = open_pipe();
    ::dup2(output.writer.get(), file);
    parent.forward(file, std::move(output.reader));
  }
}

} // namespace

int act_as_agent() {
  keeper_link link = become_keeper();
  // Whoever kills the front's group must leave this process to end the ranks.
  ::setpgid(0, 0);
  host_link parent(copy_of(STDIN_FILENO), copy_of(STDOUT_FILENO));
  std::string host = own_host_name();
  try {
    const assignment share = await_assignment(parent);
    host = share.layout.host_names[share.first_host];
    // The agent gives up first, so that its ranks are gone by the time that mpiexec returns.
    const std::chrono::milliseconds limit =
        std::chrono::seconds(share.options.remote.timeout_seconds);
    parent.expect_life_within(limit * 4 / 5);
    carry_standard_files(parent);
    return oversee(share, std::move(link), &parent);
  } catch (const std::exception& failure) {
    progress last;
    last.ended = true;
    last.condemn(cause::launcher, exit_status_of(failure), format("{}: {}", host, failure.what()));
    parent.send(topic::progress, encode(last));
    for (const moment deadline = now() + first_contact_time; !parent.is_flushed();)
      if (!tend(parent, deadline))
        break;
    // srun would add a complaint of its own to any other status.
    return 0;
  }
}

} // namespace missive
