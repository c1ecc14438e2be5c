#include "tools/mpiexec/inspection/inspector.hpp"

#include "base/text.hpp"
#include "tools/mpiexec/inspection/findings.hpp"
#include "tools/mpiexec/inspection/report.hpp"

#include <unistd.h>

#include <cerrno>

namespace missive {
namespace {

using namespace std::chrono_literals;
using diagnostics::activity;
using diagnostics::testimony;

constexpr int deadlock_status = 125;

constexpr auto wave_interval = 1s;
/// How long a job that might go on must stand still before the user hears of it.
constexpr auto notice_time = 3s;
/// For the way through the agents, on top of what the hosts may take.
constexpr auto relay_time = 3s;
/// A time-out is worth little if the job then takes long to end.
constexpr auto time_out_survey_time = 8s;
constexpr std::size_t most_rows_at_time_out = 64;
constexpr std::size_t most_visitors = 2;

bool stands_still(const std::vector<testimony>& ranks) {
  std::uint64_t on_the_way = 0;
  for (const testimony& rank : ranks) {
    if (rank.state != activity::blocked && rank.state != activity::exited)
      return false;
    on_the_way += rank.network_sent - rank.network_received;
  }
  return on_the_way == 0 && std::ranges::count(ranks, activity::blocked, &testimony::state) != 0;
}

/// Why the job might go on after all; empty if it can't.
std::string doubt_in(const std::vector<testimony>& ranks) {
  for (const testimony& rank : ranks)
    if (!rank.doubt.empty())
      return format("rank {} {}", rank.rank, rank.doubt);
  return {};
}

std::string doubt_in_calls(const std::vector<testimony>& ranks) {
  for (const testimony& rank : ranks)
    if (!std::ranges::all_of(rank.waits, &diagnostics::wait_note::is_mpi))
      return format("rank {} runs actors, which might yet send", rank.rank);
  return {};
}

bool names_every_call(const std::vector<testimony>& ranks) {
  return std::ranges::all_of(ranks, [](const testimony& rank) {
    return rank.state == activity::exited ||
           (!rank.waits.empty() &&
            std::ranges::count(rank.waits, "", &diagnostics::wait_note::call) == 0);
  });
}

} // namespace

inspector::inspector(const assignment& job, progress& state,
                     std::function<void(diagnostics::summons)> ask)
    : job_(job), state_(state), ask_(std::move(ask)),
      listener_(wire::listen(diagnostics::inspection_address(job.layout.id, ::getppid()),
                             wire::port::inspection)) {}

void inspector::hear(host_news news) {
  if (news.is_quiet)
    quiet_hosts_.insert(news.host);
  else
    quiet_hosts_.erase(news.host);
  if (!purpose_ || news.survey != survey_)
    return;
  ++hosts_heard_;
  for (testimony& rank : news.ranks) {
    record_reader::require(std::cmp_less(rank.rank, answers_.size()));
    answers_[static_cast<std::size_t>(rank.rank)] = std::move(rank);
  }
}

void inspector::describe_at_time_out(std::function<void(const std::string&)> take) {
  at_time_out_ = std::move(take);
  start(purpose::time_out);
  deadline_ = now() + time_out_survey_time;
}

void inspector::close() {
  if (purpose_ == purpose::time_out)
    at_time_out_("");
}

void inspector::start(purpose why) {
  purpose_ = why;
  hosts_heard_ = 0;
  answers_.assign(static_cast<std::size_t>(job_.layout.hosts.size()), {});
  for (int rank = 0; testimony & unheard : answers_)
    unheard.rank = rank++;
  deadline_ = now() + host_survey::answer_time + host_survey::naming_time + relay_time;
  // Hosts that are still being reached would not hear the question.
  if (!state_.ready) {
    for (testimony& unstarted : answers_)
      unstarted.state = activity::starting;
    deadline_ = now();
  }
  // A number shares a word with the level of detail, and is never 0.
  survey_ = (survey_ % (1U << 29)) + 1;
  ask_({survey_, why == purpose::wave ? diagnostics::detail::brief : diagnostics::detail::full});
}

void inspector::watch(event_set& events) {
  if (purpose_)
    events.by(hosts_heard_ == job_.host_count ? now() : deadline_);
  else if (std::ssize(quiet_hosts_) == job_.host_count)
    events.by(next_wave_);
  if (visitors_.size() < most_visitors)
    events.on(listener_.get(), POLLIN, [this] { admit_visitor(); });
  for (const visitor& waiting : visitors_)
    if (waiting.unsent)
      events.on(waiting.socket.get(), POLLOUT, [] {});
  if (!notice_.empty())
    events.on(STDERR_FILENO, POLLOUT, [this] { log_line(std::exchange(notice_, {})); });
}

void inspector::admit_visitor() {
  unique_fd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  // An abstract name has no permissions, so anyone on the host can connect.
  if (socket && wire::peer_of(socket.get()).uid == ::geteuid() &&
      wire::send(socket.get(), wire::kind::hello, 0, wire::build::own().text()))
    visitors_.push_back({std::move(socket), false, {}});
}

void inspector::attend() {
  if (purpose_ && (hosts_heard_ == job_.host_count || now() >= deadline_)) {
    ranks said = std::move(answers_);
    conclude(said);
  }
  std::erase_if(visitors_, [](visitor& waiting) {
    if (!waiting.unsent)
      return false;
    std::string_view rest = *waiting.unsent;
    const bool is_over = diagnostics::send_pieces(waiting.socket.get(), rest) || errno != EAGAIN;
    waiting.unsent->erase(0, waiting.unsent->size() - rest.size());
    return is_over;
  });
  if (state_.outcome.fatal || job_.options.on_deadlock == deadlock_policy::ignore)
    next_wave_ = never;
  if (purpose_)
    return;
  if (std::ranges::any_of(visitors_, [](const visitor& each) { return !each.unsent; })) {
    for (visitor& waiting : visitors_)
      waiting.is_served = true;
    start(purpose::inspection);
  } else if (std::ssize(quiet_hosts_) == job_.host_count && now() >= next_wave_) {
    start(purpose::wave);
  }
}

void inspector::conclude(ranks& said) {
  switch (*std::exchange(purpose_, std::nullopt)) {
  case purpose::wave:
    return weigh(said);
  case purpose::verdict:
    return pronounce(said, true);
  case purpose::notice:
    return pronounce(said, false);
  case purpose::time_out:
    return at_time_out_(said.size() <= most_rows_at_time_out
                            ? "\n" + tabulate_job(said, job_.layout)
                            : describe_job(said, job_.layout));
  case purpose::inspection:
    diagnostics::inspection whole{{}, {}, find_causes(said), tabulate_job(said, job_.layout)};
    for (const testimony& rank : said)
      whole.hosts.push_back(job_.layout.host_name_of(rank.rank));
    whole.ranks = std::move(said);
    for (visitor& waiting : visitors_)
      if (waiting.is_served && !waiting.unsent)
        waiting.unsent = encode(whole);
  }
}

// One wave ends on all ranks before the next begins on any. So if no rank's fingerprint differs
// between two, there was a moment at which all were blocked at once.
void inspector::weigh(const ranks& said) {
  next_wave_ = now() + wave_interval;
  if (!stands_still(said))
    return standstill_.clear();
  std::vector<std::uint64_t> fingerprints;
  for (const testimony& rank : said)
    fingerprints.push_back(rank.fingerprint);
  const bool is_certain = lasting_doubt_.empty() && doubt_in(said).empty();
  const bool may_end_job = is_certain && job_.options.on_deadlock == deadlock_policy::end;
  if (fingerprints != standstill_) {
    if (may_end_job && standstill_.empty())
      next_wave_ = now();
    standstill_ = std::move(fingerprints);
    standstill_since_ = now();
  } else if (may_end_job) {
    start(purpose::verdict);
  } else if (!has_given_notice_ && (is_certain || now() - standstill_since_ >= notice_time)) {
    start(purpose::notice);
  }
}

void inspector::pronounce(const ranks& said, bool may_end_job) {
  standstill_.clear();
  if (!stands_still(said) || !names_every_call(said))
    return;
  if (lasting_doubt_.empty())
    lasting_doubt_ = doubt_in_calls(said);
  std::string doubt = doubt_in(said);
  if (doubt.empty())
    doubt = lasting_doubt_;
  const std::string state = describe_job(said, job_.layout);
  constexpr std::string_view headline = "every rank is waiting, and nothing is on its way";
  if (may_end_job) {
    if (doubt.empty())
      state_.condemn(cause::launcher, deadlock_status, format("deadlock: {}.{}", headline, state));
    return;
  }
  has_given_notice_ = true;
  notice_ = doubt.empty() ? format("deadlock: {}. The job is left running.{}", headline, state)
                          : format("{}. The job goes on, because {}.{}", headline, doubt, state);
}

} // namespace missive
