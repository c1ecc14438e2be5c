#include "tools/mpiexec/keeper.hpp"

#include "tools/mpiexec/descendants.hpp"

namespace missive {
namespace {

using namespace std::chrono_literals;

/// Ranks often fail together, and the one that prints the cause may not be the first.
constexpr auto last_words_time = 100ms;
/// From SIGTERM to SIGKILL after a failure.
constexpr auto termination_time = 250ms;
/// A process in an uninterruptible wait, or of another user, may outlast SIGKILL.
constexpr auto kill_time = 5s;

} // namespace

keeper::keeper(const assignment& share, overseer& boss)
    : share_(share), boss_(boss), spawner_(share, boss.inherited_mask()),
      roster_(boss.state(), share.layout.outlives_ranks),
      herald_(share.layout.outlives_ranks ? share.layout.hosts.ranks_on(share.first_host)
                                          : std::vector<int>(),
              [&boss](notice news) { boss.tell_arbiter(std::move(news)); }) {}

void keeper::conduct() {
  const verdict& outcome = boss_.state().outcome;
  job_plan plan = spawner_.plan();
  boss_.state().crowded = plan.crowded;
  if (const std::optional<bool> any_crowded = boss_.await_start()) {
    plan.layout.any_host_crowded = *any_crowded;
    server_.emplace(std::move(plan));
    survey_.emplace(share_.layout, share_.first_host, server_->host_memory(),
                    [this](const host_news& news) { pass_up(news); });
    is_serving_ = true;
    start_ranks();
  }
  boss_.relay().start();
  for (moment review_at = never;
       !outcome.fatal && !(roster_.all_exited() && offspring_.all_exited());) {
    boss_.handle_events(review_at);
    review_at = roster_.review();
    report_deaths();
  }
  const bool has_failed = outcome.fatal;
  if (has_failed)
    stop_ranks();
  boss_.await_finish();
  // Another host has failed since, and what these ranks left behind goes with the job.
  if (outcome.fatal && !has_failed)
    stop_ranks();
}

void keeper::start_ranks() {
  for (const int rank : spawner_.ranks()) {
    roster_.add(rank, spawner_.spawn(rank, server_->id(), boss_.relay()));
    // Starting many ranks from a slow file system must not look like silence.
    boss_.keep_in_touch();
  }
}

void keeper::watch(event_set& events) {
  // First, since a parent's failure may be an effect of its children's.
  offspring_.watch(events);
  if (!is_serving_)
    return;
  survey_->watch(events);
  herald_.watch(events);
  if (!newly_dead_.empty())
    events.by(now());
  events.on(server_->descriptor(), POLLIN, [this] { serve_ranks(); });
  if (server_->has_backlog())
    events.by(now() + 1ms);
}

void keeper::attend() {
  if (is_serving_ && !newly_dead_.empty())
    write_off_dead();
  if (is_serving_ && server_->has_backlog())
    serve_ranks();
  if (is_serving_)
    survey_->attend();
}

void keeper::survey(diagnostics::summons question) {
  if (is_serving_)
    survey_->start(question);
}

void keeper::pass_up(host_news news) {
  for (diagnostics::testimony& said : news.ranks)
    herald_.add_tally(said);
  boss_.pass_up(encode(news));
}

void keeper::report_deaths() {
  for (notice& death : roster_.take_deaths()) {
    if (boss_.is_agent())
      death.cause = format("{}: {}", share_.layout.host_names[share_.first_host], death.cause);
    boss_.tell_arbiter(std::move(death));
  }
}

void keeper::announce(const notice& news) {
  herald_.announce(news);
  if (news.what == notice::kind::death)
    newly_dead_.push_back(news.rank);
}

void keeper::write_off_dead() {
  for (const int rank : std::exchange(newly_dead_, {})) {
    // Others may be waiting for an address that it never published. This one leads nowhere.
    server_->learn_address(rank, std::string(1, '\0'));
    if (share_.covers(rank))
      survey_->write_off(rank);
  }
  serve_ranks();
}

void keeper::serve_ranks() {
  for (rank_event& event : server_->serve()) {
    survey_->record(event);
    if (event.what == wire::kind::lookup && !share_.covers(event.number))
      boss_.ask_for_address(event.number);
    else if (event.what == wire::kind::address && wanted_.erase(event.rank) > 0)
      boss_.tell_address(event.rank, event.text);
    else if (event.what == wire::kind::recording)
      boss_.pass_up_recording(encode(event.rank, event.text));
    else if (event.what == wire::kind::notices)
      herald_.connect(event.rank, std::move(event.attachment));
    else if (event.what == wire::kind::spawn)
      offspring_.start(event.rank, event.attachment);
    else
      roster_.record(event);
  }
}

void keeper::find_address(int rank) {
  if (const std::string* address = server_ ? server_->address_of(rank) : nullptr)
    boss_.tell_address(rank, *address);
  else
    wanted_.insert(rank);
}

void keeper::learn_address(int rank, std::string address) {
  if (!is_serving_)
    return;
  server_->learn_address(rank, std::move(address));
  serve_ranks();
}

void keeper::record_exit(pid_t process, int wait_status) {
  // What it said before it exited decides what the exit means.
  if (is_serving_)
    serve_ranks();
  roster_.record_exit(process, wait_status);
  offspring_.record_exit(process, wait_status);
}

void keeper::pass_on(const signal_notice& notice) {
  if (!notice.ends_job()) {
    roster_.signal_ranks(notice.signal);
    offspring_.signal_all(notice.signal);
  } else if (!notice.from_terminal) {
    signal_everyone(notice.signal);
  }
}

void keeper::abandon() {
  // Serving may be what failed.
  is_serving_ = false;
  kill_everyone();
}

bool keeper::has_processes() const noexcept {
  return !roster_.is_empty() && boss_.has_children();
}

void keeper::signal_everyone(int signal) {
  if (has_processes() && !signal_descendants(signal))
    roster_.signal_ranks(signal);
}

void keeper::await_children(moment deadline) {
  while (has_processes() && now() < deadline)
    boss_.handle_events(deadline);
}

void keeper::stop_ranks() {
  await_children(now() + last_words_time / 2);
  roster_.close_inquiry();
  await_children(now() + last_words_time / 2);
  if (boss_.patience_ends() != never)
    await_children(boss_.patience_ends());
  signal_everyone(SIGTERM);
  await_children(now() + termination_time);
  kill_everyone();
}

void keeper::kill_everyone() {
  // A process may fork between our look at /proc and the signal, so look until none is left.
  for (const moment give_up = now() + kill_time; has_processes() && now() < give_up;) {
    signal_everyone(SIGKILL);
    await_children(now() + 20ms);
  }
}

} // namespace missive
