#include "tools/mpiexec/overseer.hpp"

#include "base/error.hpp"
#include "runtime/startup/record.hpp"
#include "tools/mpiexec/hosts/hub.hpp"
#include "tools/mpiexec/keeper.hpp"
#include "tools/mpiexec/process.hpp"

#include <sys/signalfd.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstring>

namespace missive {
namespace {

using namespace std::chrono_literals;

/// What the ranks' own handlers get, after a signal from the user.
constexpr auto handler_time = 3s;
/// How long output may still take when the user wants the job over.
constexpr auto flush_time = 1s;

constexpr int timeout_status = 124;

} // namespace

overseer::overseer(const assignment& share, keeper_link link, host_link* parent)
    : share_(share), link_(std::move(link)), parent_(parent),
      relay_(share.options.tag_output, share.to_terminal),
      timeout_at_(share.options.timeout > 0s ? now() + share.options.timeout : never) {}

int overseer::run(crew& members) {
  crew_ = &members;
  if (!is_agent())
    recorder_.emplace(share_);
  if (!is_agent())
    inspector_.emplace(share_, state_, [this](auto question) { crew_->survey(question); });
  try {
    members.conduct();
  } catch (...) {
    parent_ = nullptr;
    members.abandon();
    throw;
  }
  finish_output();
  if (!is_agent())
    return report_to_user();
  relay_.join(false);
  const unique_fd nowhere = open_null_device();
  for (const int file : {STDOUT_FILENO, STDERR_FILENO})
    ::dup2(nowhere.get(), file);
  while (!parent_->has_ended(STDOUT_FILENO) || !parent_->has_ended(STDERR_FILENO) ||
         !parent_->is_flushed())
    handle_events();
  return 0;
}

void overseer::handle_events(moment deadline) {
  event_set events;
  events.by(std::min(deadline, timeout_at_));
  events.on(link_.notices.get(), POLLIN, [this] { read_notice(); });
  crew_->watch(events);
  events.on(link_.child_exits.get(), POLLIN, [this] { reap(); });
  events.on(output_done_ ? -1 : relay_.done_descriptor(), POLLIN, [this] { output_done_ = true; });
  if (is_agent()) {
    report_to_parent();
    parent_->watch(events);
  }
  if (inspector_)
    inspector_->watch(events);
  events.wait();
  crew_->attend();
  state_.check_attendance();
  if (is_agent())
    hear_parent();
  if (now() >= timeout_at_)
    time_out();
  if (inspector_)
    inspector_->attend();
}

void overseer::time_out() {
  timeout_at_ = never;
  const auto end_job = [this](const std::string& description) {
    state_.condemn(cause::launcher, timeout_status,
                   format("the job was ended at its time-out of {} s{}",
                          share_.options.timeout.count(), description));
    patience_ends_ = std::min(patience_ends_, now());
  };
  if (inspector_ && state_.any_joined && !state_.outcome.fatal)
    inspector_->describe_at_time_out(end_job);
  else
    end_job("");
}

void overseer::pass_up_recording(std::string_view body) {
  if (is_agent()) {
    parent_->send(topic::recording, body);
  } else if (recorder_) {
    const auto [rank, piece] = decode_for_rank(body);
    recorder_->take(rank, piece);
  }
}

void overseer::pass_up(std::string_view news) {
  if (is_agent()) {
    parent_->send(topic::host_news, news);
  } else if (inspector_) {
    host_news heard;
    decode(news, heard);
    inspector_->hear(std::move(heard));
  }
}

void overseer::tell_arbiter(notice news) {
  if (is_agent())
    return parent_->send(topic::notice, encode(news));
  for (const notice& answer : arbiter_.hear(std::move(news)))
    crew_->announce(answer);
}

notice overseer::decode_notice(std::string_view body) const {
  notice news;
  decode(body, news);
  record_reader::require(news.what <= notice::kind::decision &&
                         news.rank < share_.layout.hosts.size());
  return news;
}

std::optional<bool> overseer::await_start() {
  state_.ready = true;
  if (!is_agent())
    any_crowded_ = state_.crowded;
  while (!any_crowded_ && !state_.outcome.fatal)
    handle_events();
  return state_.outcome.fatal ? std::nullopt : any_crowded_;
}

void overseer::await_finish() {
  state_.ended = true;
  if (inspector_)
    inspector_->close();
  inspector_.reset();
  while (is_agent() && !may_finish_)
    handle_events();
}

void overseer::reap() {
  signalfd_siginfo signal{};
  TEMP_FAILURE_RETRY(::read(link_.child_exits.get(), &signal, sizeof signal));
  int status = 0;
  pid_t child = 0;
  while ((child = ::waitpid(-1, &status, WNOHANG)) > 0)
    crew_->record_exit(child, status);
  has_children_ = child == 0;
}

void overseer::read_notice() {
  signal_notice notice{};
  if (TEMP_FAILURE_RETRY(::read(link_.notices.get(), &notice, sizeof notice)) <= 0)
    abandon();
  take_notice(notice);
}

void overseer::take_notice(const signal_notice& notice) {
  if (notice.ends_job()) {
    // Ctrl-C may have killed a rank before the front could tell us of it.
    state_.overrule(128 + notice.signal, format("the job was ended by signal {} ({})",
                                                notice.signal, ::strsignal(notice.signal)));
    patience_ends_ = std::min(patience_ends_, now() + handler_time);
  }
  crew_->pass_on(notice);
}

void overseer::abandon() {
  // The crew waits for its processes, and nothing else may disturb that.
  link_.notices.reset();
  parent_ = nullptr;
  crew_->abandon();
  std::_Exit(128 + SIGKILL);
}

void overseer::hear_parent() {
  while (const auto order = parent_->take_frame())
    obey(*order);
  if (parent_->is_closed() || parent_->is_silent())
    abandon();
}

void overseer::obey(const frame& order) {
  if (order.about == topic::start) {
    decode(order.body, any_crowded_.emplace());
  } else if (order.about == topic::signal) {
    signal_notice notice{0, false};
    decode(order.body, notice.signal);
    take_notice(notice);
  } else if (order.about == topic::stop) {
    state_.condemn(cause::told_to_stop, EXIT_FAILURE, "the job was stopped");
  } else if (order.about == topic::finish) {
    may_finish_ = true;
  } else if (order.about == topic::survey) {
    std::uint32_t word = 0;
    decode(order.body, word);
    crew_->survey(diagnostics::summons::from_word(word));
  } else if (order.about == topic::notice) {
    crew_->announce(decode_notice(order.body));
  } else if (order.about == topic::lookup) {
    const int rank = decode_for_rank(order.body).first;
    record_reader::require(share_.covers(rank));
    crew_->find_address(rank);
  } else {
    record_reader::require(order.about == topic::address);
    auto [rank, address] = decode_for_rank(order.body);
    crew_->learn_address(rank, std::move(address));
  }
}

std::pair<int, std::string> overseer::decode_for_rank(std::string_view body) const {
  std::pair<int, std::string> entry;
  decode(body, entry.first, entry.second);
  record_reader::require(entry.first < share_.layout.hosts.size());
  return entry;
}

void overseer::keep_in_touch() {
  if (is_agent())
    parent_->send(topic::heartbeat);
}

void overseer::ask_for_address(int rank) {
  if (is_agent())
    parent_->send(topic::lookup, encode(rank, std::string()));
}

void overseer::tell_address(int rank, const std::string& address) {
  if (is_agent())
    parent_->send(topic::address, encode(rank, address));
}

void overseer::report_to_parent() {
  if (state_ == reported_)
    return;
  progress news = reported_ = state_;
  if (share_.host_count == 1)
    news.outcome.reason =
        format("{}: {}", share_.layout.host_names[share_.first_host], news.outcome.reason);
  parent_->send(topic::progress, encode(news));
}

void overseer::finish_output() {
  relay_.finish();
  // An agent's output is slow only if the user's reader is, and mpiexec itself gives up on that.
  const auto is_impatient = [this] { return patience_ends_ != never && !is_agent(); };
  while (!output_done_) {
    handle_events(is_impatient() ? now() + flush_time : never);
    if (!output_done_ && is_impatient() && now() > patience_ends_ + flush_time) {
      // The relay is stuck in a write, and standard error may be stuck with it.
      if (pollfd writable{STDERR_FILENO, POLLOUT, 0}; ::poll(&writable, 1, 0) > 0)
        log_line(state_.outcome.reason);
      std::_Exit(state_.outcome.status);
    }
  }
}

int overseer::report_to_user() {
  const verdict& outcome = state_.outcome;
  const int failure = relay_.failure();
  // As in any pipeline, a reader that has seen enough is no news.
  const bool silent = outcome.status == 0 || (failure == EPIPE && outcome.status == 128 + SIGPIPE);
  relay_.join(!silent || recorder_->is_wanted());
  const bool is_recorded = recorder_->finish();
  if (failure != 0 && failure != EPIPE)
    fail(errc::system, "cannot write the ranks' output: {}", std::strerror(failure));
  if (outcome.status != 0 && link_.report)
    return link_.report(state_);
  if (!silent)
    log_line(outcome.reason);
  if (outcome.status == 0 && !is_recorded)
    return EXIT_FAILURE;
  return outcome.status == 0 && failure == EPIPE ? 128 + SIGPIPE : outcome.status;
}

int oversee(const assignment& share, keeper_link link, host_link* parent) {
  overseer boss(share, std::move(link), parent);
  if (share.host_count == 1 &&
      (parent != nullptr || is_this_host(share.layout.host_names[0], share.options.remote))) {
    keeper ranks(share, boss);
    return boss.run(ranks);
  }
  hub agents(share, boss);
  return boss.run(agents);
}

} // namespace missive
