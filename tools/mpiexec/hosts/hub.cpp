#include "tools/mpiexec/hosts/hub.hpp"

#include "base/error.hpp"
#include "runtime/startup/record.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>

namespace missive {
namespace {

/// By default, an sshd that serves as a jump host starts to refuse above this many.
constexpr int most_connecting = 10;

/// How long after the ranks' own time the user is kept waiting for a host that doesn't answer.
constexpr std::chrono::seconds last_report_time{1};

std::string working_folder() {
  // Unlike getcwd, this keeps symbolic links, which may lead elsewhere on other hosts.
  const std::unique_ptr<char, decltype(&std::free)> name(::get_current_dir_name(), std::free);
  if (!name)
    fail_with_errno("find the working folder");
  return name.get();
}

} // namespace

hub::hub(assignment share, overseer& boss) : share_(std::move(share)), boss_(boss) {
  int next = share_.first_host;
  const int end = next + share_.host_count;
  if (boss.is_agent()) {
    branches_.emplace_back(share_, next++, 1, true, boss);
  } else {
    share_.inherited = inherited_variables();
    share_.folder = working_folder();
  }
  for (int groups = std::min(share_.options.remote.fan_out, end - next); groups > 0; --groups) {
    const int count = (end - next) / groups;
    branches_.emplace_back(share_, next, count,
                           is_this_host(share_.layout.host_names[next], share_.options.remote),
                           boss);
    next += count;
  }
  // Ctrl-Z stops the front. If this process stopped too, the agents would take it for dead.
  std::signal(SIGTSTP, [](int /*signal*/) {});
}

void hub::conduct() {
  boss_.relay().start();
  connect_all();
  if (!boss_.state().outcome.fatal)
    if (const std::optional<bool> any_crowded = boss_.await_start())
      tell_all(topic::start, encode(*any_crowded));
  await_all(&branch::has_ended);
  boss_.await_finish();
  tell_all(topic::finish);
  await_all(&branch::is_over);
}

void hub::connect_all() {
  const verdict& outcome = boss_.state().outcome;
  while (!outcome.fatal && !std::ranges::all_of(branches_, &branch::is_ready)) {
    const auto next = std::ranges::find_if(branches_, &branch::is_waiting);
    if (next != branches_.end() &&
        std::ranges::count_if(branches_, &branch::is_connecting) < most_connecting)
      next->start();
    else
      boss_.handle_events();
  }
}

void hub::await_all(bool (branch::*condition)() const noexcept) {
  while (true) {
    stop_if_failed();
    if (std::ranges::all_of(branches_, condition))
      return;
    const bool is_urgent = boss_.patience_ends() != never && !boss_.is_agent();
    const moment give_up = is_urgent ? boss_.patience_ends() + last_report_time : never;
    if (now() >= give_up)
      return abandon();
    boss_.handle_events(give_up);
  }
}

void hub::stop_if_failed() {
  if (boss_.state().outcome.fatal && !std::exchange(is_stopping_, true))
    std::ranges::for_each(branches_, &branch::stop);
}

void hub::tell_all(topic about, std::string_view body) {
  for (branch& each : branches_)
    each.send(about, body);
}

void hub::watch(event_set& events) {
  // Agents whose ranks have all ended hear of a failure too.
  stop_if_failed();
  for (branch& each : branches_)
    each.watch(events);
}

void hub::attend() {
  for (branch& each : branches_)
    while (const std::optional<frame> news = each.attend()) {
      if (news->about == topic::host_news) {
        boss_.pass_up(news->body);
        continue;
      }
      if (news->about == topic::recording) {
        boss_.pass_up_recording(news->body);
        continue;
      }
      if (news->about == topic::notice) {
        boss_.tell_arbiter(boss_.decode_notice(news->body));
        continue;
      }
      record_reader::require(news->about == topic::lookup || news->about == topic::address);
      auto [rank, address] = boss_.decode_for_rank(news->body);
      if (news->about == topic::lookup)
        look_up(rank, &each);
      else
        learn_address(rank, std::move(address));
    }
}

void hub::look_up(int rank, branch* asker) {
  const bool is_news = !askers_.contains(rank);
  askers_.emplace(rank, asker);
  if (addresses_.contains(rank)) {
    learn_address(rank, {});
  } else if (is_news && share_.covers(rank)) {
    const int host = share_.layout.hosts.host_of(rank);
    std::prev(std::ranges::upper_bound(branches_, host, {}, &branch::first_host))
        ->send(topic::lookup, encode(rank, std::string()));
  } else if (is_news) {
    boss_.ask_for_address(rank);
  }
}

void hub::learn_address(int rank, std::string address) {
  const std::string& known = addresses_.try_emplace(rank, std::move(address)).first->second;
  while (const auto asker = askers_.extract(rank)) {
    if (asker.mapped() != nullptr)
      asker.mapped()->send(topic::address, encode(rank, known));
    else
      boss_.tell_address(rank, known);
  }
}

void hub::record_exit(pid_t process, int wait_status) {
  for (branch& each : branches_)
    each.record_exit(process, wait_status);
}

void hub::pass_on(const signal_notice& notice) {
  tell_all(topic::signal, encode(notice.signal));
}

void hub::survey(diagnostics::summons question) {
  tell_all(topic::survey, encode(question.word()));
}

void hub::announce(const notice& news) {
  tell_all(topic::notice, encode(news));
}

void hub::abandon() {
  std::ranges::for_each(branches_, &branch::drop);
}

} // namespace missive
