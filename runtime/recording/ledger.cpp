#include "runtime/recording/ledger.hpp"

#include "base/settings.hpp"
#include "runtime/communicators/communicator.hpp"
#include "runtime/startup/job.hpp"
#include "runtime/startup/record.hpp"
#include "transports/transport.hpp"

#include <pthread.h>

#include <chrono>
#include <deque>
#include <unordered_map>
#include <utility>

namespace missive::recording {

constinit thread_local ledger* own_ledger [[gnu::tls_model("initial-exec")]] = nullptr;
constinit peer_id own_rank = 0;

namespace {

constexpr std::size_t events_a_report = 2048;
constexpr std::size_t most_names = 4096;

using named_activity = std::pair<activity_kind, std::string>;

/// What the threads share. `mutex` guards all that isn't atomic.
struct office {
  std::mutex mutex;
  job* launcher = nullptr;
  std::deque<ledger> ledgers;
  std::vector<named_activity> names{{activity_kind::handler, "(other actors)"}};
  std::map<named_activity, std::uint32_t> numbers;
  std::size_t names_sent = 0;
  std::atomic<std::uint64_t> events{0};
  std::uint64_t events_reported = 0;
  /// Messages with one envelope and receiver are matched in order, so both ends count alike.
  std::unordered_map<std::uint64_t, std::array<std::uint32_t, 2>> messages;
  std::chrono::steady_clock::time_point opened = std::chrono::steady_clock::now();
  std::uint64_t opened_at = now();

  void send(report news) {
    for (; names_sent < names.size(); ++names_sent)
      news.names.push_back(names[names_sent].second);
    if (launcher != nullptr)
      launcher->submit_recording(encode(news));
  }

  void send_events(ledger& book) {
    if (!book.events.empty())
      send({.names = {},
            .thread = book.thread,
            .events = std::exchange(book.events, {}),
            .sums = {}});
  }
};

office& the_office() {
  // Never destroyed: threads may go on while the process ends.
  static office& only = *new office;
  return only;
}

void end_lifetime(ledger& book) noexcept {
  if (book.first_seen != 0)
    book.lifetime += now() - std::exchange(book.first_seen, 0);
}

void give_back(void* held) {
  const std::scoped_lock lock(the_office().mutex);
  ledger& book = *static_cast<ledger*>(held);
  end_lifetime(book);
  book.is_taken = false;
  own_ledger = nullptr;
}

/// Moves all of `book` but its events to `sums`.
void add_up(ledger& book, const office& all, double tick, totals& sums) {
  const auto in_nanoseconds = [&](std::uint64_t ticks) {
    return static_cast<std::uint64_t>(static_cast<double>(ticks) * tick);
  };
  end_lifetime(book);
  // The runtime's own threads wait too, and that keeps nobody from computing.
  if (book.lifetime != 0)
    sums.waiting += in_nanoseconds(book.waiting);
  sums.lifetime += in_nanoseconds(book.lifetime);
  for (std::size_t number = 0; const tally& one : std::exchange(book.activities, {})) {
    const auto& [kind, name] = all.names[number++];
    if (one.count != 0)
      (kind == activity_kind::call ? sums.calls : sums.handlers)[name] +=
          {one.count, in_nanoseconds(one.time), in_nanoseconds(one.waiting)};
  }
  const auto add_traffic = [](const auto& list, auto& table) {
    for (std::size_t index = 0; index < list.size(); ++index)
      if (list[index].messages != 0)
        table[index] += list[index];
  };
  add_traffic(std::exchange(book.by_peer, {}), sums.by_peer);
  add_traffic(std::exchange(book.by_size, {}), sums.by_size);
  book.lifetime = book.waiting = 0;
}

} // namespace

ledger& take_ledger() noexcept {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    ::pthread_key_create(&created, give_back);
    return created;
  }();
  office& all = the_office();
  const std::scoped_lock lock(all.mutex);
  const auto spare = std::ranges::find(all.ledgers, false, &ledger::is_taken);
  const auto index = static_cast<std::uint32_t>(spare - all.ledgers.begin());
  own_ledger = spare != all.ledgers.end() ? &*spare : &all.ledgers.emplace_back();
  own_ledger->thread = index;
  own_ledger->is_taken = true;
  ::pthread_setspecific(key, own_ledger);
  return *own_ledger;
}

std::uint32_t number_for(activity_kind kind, std::string_view name) noexcept {
  office& all = the_office();
  const std::scoped_lock lock(all.mutex);
  constexpr std::size_t longest_name = 200;
  named_activity activity{kind, name.substr(0, longest_name)};
  if (kind == activity_kind::handler && all.names.size() >= most_names)
    if (!all.numbers.contains(activity))
      activity = all.names.front();
  const auto [entry, is_new] = all.numbers.emplace(activity, all.names.size());
  if (is_new)
    all.names.push_back(std::move(activity));
  return entry->second;
}

void keep(ledger& book, event happened) noexcept {
  office& all = the_office();
  if (all.events.fetch_add(1, std::memory_order_relaxed) >=
      static_cast<std::uint64_t>(process_settings().trace_events))
    return;
  if (happened.kind >= activity_kind::send) {
    const std::scoped_lock lock(all.mutex);
    const std::size_t end = happened.kind == activity_kind::send ? 0 : 1;
    happened.duration = mix(happened.duration, all.messages[happened.duration][end]++);
  }
  book.events.push_back(happened);
  if (book.events.size() >= events_a_report) {
    const std::scoped_lock lock(all.mutex);
    if (all.launcher != nullptr)
      all.send_events(book);
  }
}

void connect(job& launcher) noexcept {
  const std::scoped_lock lock(the_office().mutex);
  the_office().launcher = &launcher;
  own_rank = static_cast<peer_id>(launcher.info().rank);
}

void report_all(const transport& carrier) {
  if (own_ledger != nullptr && own_ledger->open_call != nullptr)
    own_ledger->open_call->stop();
  office& all = the_office();
  const std::scoped_lock lock(all.mutex);
  const std::chrono::duration<double, std::nano> age =
      std::chrono::steady_clock::now() - all.opened;
  const double tick = age.count() / static_cast<double>(now() - all.opened_at);
  report last;
  for (ledger& book : all.ledgers) {
    all.send_events(book);
    add_up(book, all, tick, last.sums);
  }
  for (const auto& [peer, sent] : last.sums.by_peer)
    last.sums.by_transport[peer == own_rank ? "within a rank"
                           : std::cmp_less(peer, all.launcher->info().size)
                               ? std::string(carrier.way_to(peer))
                               : "to other jobs"] += sent;
  const auto limit = static_cast<std::uint64_t>(process_settings().trace_events);
  const std::uint64_t events = std::max(all.events.load(), limit);
  last.dropped = events - std::max(std::exchange(all.events_reported, events), limit);
  all.send(std::move(last));
}

} // namespace missive::recording
