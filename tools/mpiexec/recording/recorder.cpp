#include "tools/mpiexec/recording/recorder.hpp"

#include "runtime/startup/record.hpp"

namespace missive {
namespace {

std::string command_of(const job_options& options) {
  std::string command;
  for (const app_options& program : options.apps) {
    command += command.empty() ? "" : " :";
    for (const std::string& word : program.command)
      command += (command.empty() ? "" : " ") + word;
  }
  return command;
}

} // namespace

recorder::recorder(const assignment& job) {
  if (!job.options.profile.empty())
    profile_.emplace(job.options.profile, job.layout, command_of(job.options));
  if (!job.options.trace.empty())
    trace_.emplace(job.options.trace, job.layout);
}

void recorder::take(int rank, std::string_view piece) {
  if (!piece.empty()) {
    unfinished_[rank] += piece;
    return;
  }
  recording::report news;
  decode(unfinished_[rank], news);
  unfinished_.erase(rank);
  if (profile_)
    profile_->add(rank, news.sums);
  if (trace_)
    trace_->add(rank, news);
}

bool recorder::finish() {
  bool succeeded = true;
  const auto complete = [&](auto& writer) {
    try {
      if (writer)
        log_line(writer->finish());
    } catch (const error& failure) {
      log_line(failure.what());
      succeeded = false;
    }
  };
  complete(profile_);
  complete(trace_);
  return succeeded;
}

} // namespace missive
