#include "runtime/diagnostics/witness.hpp"

#include "runtime/communicators/communicator.hpp"
#include "runtime/diagnostics/crash.hpp"
#include "runtime/diagnostics/inventory.hpp"
#include "runtime/diagnostics/stacks.hpp"
#include "runtime/diagnostics/thread_census.hpp"
#include "runtime/dynamic/embassy.hpp"
#include "runtime/progress/shard.hpp"
#include "runtime/progress/sleepers.hpp"
#include "runtime/startup/job_server.hpp"
#include "runtime/survival/tidings.hpp"

#include <unistd.h>

#include <condition_variable>
#include <cstdio>
#include <thread>

namespace missive::diagnostics {
namespace {

using namespace std::chrono_literals;

/// How long sleepers get to wake up and take their stacks.
constexpr auto stack_time = 1s;
/// How long a running rank is watched for calls.
constexpr auto sample_time = 20ms;

constinit job* own_job = nullptr;

/// Where sleepers leave their stacks. One may come too late for its survey.
struct stack_box {
  static stack_box& only() {
    static auto& box = *new stack_box;
    return box;
  }

  static void fill() noexcept {
    const call_stack own = call_stack::of_this_thread();
    const std::scoped_lock lock(only().mutex);
    only().stacks[::gettid()] = own;
    only().filled.notify_one();
  }

  std::mutex mutex;
  std::condition_variable filled;
  std::map<pid_t, call_stack> stacks;
};

std::map<pid_t, call_stack> stacks_of(sleepers& room) {
  stack_box& box = stack_box::only();
  std::unique_lock lock(box.mutex);
  box.stacks.clear();
  lock.unlock();
  const std::size_t count = room.wake_with_errand(stack_box::fill);
  lock.lock();
  box.filled.wait_for(lock, stack_time, [&] { return box.stacks.size() >= count; });
  return std::move(box.stacks);
}

/// Only the background thread uses them.
std::map<pid_t, call_stack>& last_stacks() {
  static auto& stacks = *new std::map<pid_t, call_stack>;
  return stacks;
}

struct sleeping_threads {
  explicit sleeping_threads(sleepers& room) {
    beds_ever = room.for_each([&](pid_t thread, bool is_asleep, const condition& goal) {
      threads.push_back(thread);
      all_are_stuck = all_are_stuck && is_asleep && !goal.holds();
    });
  }

  std::vector<pid_t> threads;
  bool all_are_stuck = true;
  unsigned beds_ever = 0;
};

/// Adds up the networks' counts. Returns whether a shard has work that needs no other rank's call.
bool tally_shards(rank_actor& actor, testimony& said) {
  const channel_tally notices = survival::notice_tally();
  said.network_sent = notices.sent;
  said.network_received = notices.received;
  bool is_busy = false;
  for (unsigned index = 0; index < shard_count; ++index) {
    shard& home = actor.shard_at(index);
    home.owner().run([&] {
      is_busy |= home.is_stalled();
      home.suspended().for_each([&](const continuation& work) {
        is_busy = is_busy || work.subject().is_on_device || work.holds();
      });
      home.for_each_link([&](const link& line) {
        if (line.peer() >= actor.options().job_size || line.out().is_lost())
          return;
        const channel_tally tally = line.wire().tally();
        said.network_sent += tally.sent;
        said.network_received += tally.received;
        is_busy |= tally.is_copying;
      });
    });
  }
  return is_busy;
}

void judge(rank_actor& actor, function_ref<std::uint64_t()> catch_up, testimony& said) {
  const sleeping_threads before(actor.sleeping());
  said.state = before.threads.empty() ? activity::running : activity::waiting;
  if (before.threads.empty())
    return;
  const thread_census others = thread_census::take(before.threads);
  if (others.any_is_active)
    return;
  const std::uint64_t handled = catch_up();
  const bool is_busy = tally_shards(actor, said);
  // Last: a sleeper may have woken meanwhile, and have taken what `catch_up` would have found.
  const sleeping_threads after(actor.sleeping());
  if (is_busy || !after.all_are_stuck || after.threads != before.threads ||
      after.beds_ever != before.beds_ever)
    return;
  said.state = activity::blocked;
  said.doubt =
      embassy::find() != nullptr ? "has met another job, which might yet send" : others.doubt;
  for (const std::uint64_t part : {handled, std::uint64_t{after.beds_ever}, after.threads.size(),
                                   others.fingerprint, said.network_sent, said.network_received})
    said.fingerprint = mix(said.fingerprint, part);
}

bool is_polling(const rank_actor& actor) {
  const auto polls = [&] {
    std::uint32_t sum = 0;
    for (unsigned index = 0; index < shard_count; ++index)
      sum += actor.shard_at(index).polls();
    return sum;
  };
  const std::uint32_t before = polls();
  std::this_thread::sleep_for(sample_time);
  return polls() != before;
}

void locate(wait_note& note, const library_call& call) {
  note.caller = call.caller();
  note.callee = call.callee();
  note.is_mpi = call.is_mpi();
}

void describe(rank_actor& actor, testimony& said) {
  const std::vector<pid_t> waiters = take_inventory(actor, said);
  const std::map<pid_t, call_stack>& stacks = last_stacks() = stacks_of(actor.sleeping());
  std::vector<wait_note> located;
  for (std::size_t index = 0; index < waiters.size(); ++index)
    if (const auto stack = stacks.find(waiters[index]); stack != stacks.end())
      locate(located.emplace_back(std::move(said.waits[index])), library_call(stack->second));
  said.waits = std::move(located);
}

/// From the stacks of the last description, since its threads may not be asleep again yet.
void name_calls(testimony& said) {
  for (const auto& [thread, stack] : last_stacks()) {
    const library_call call(stack);
    wait_note& note = said.waits.emplace_back();
    locate(note, call);
    note.call = call.name();
    note.source = call.source();
  }
}

/// The job may be about to end, and what the program has printed shows how far it came.
void flush_output() noexcept {
  if (::ftrylockfile(stdout) != 0)
    return;
  ::fflush_unlocked(stdout);
  ::funlockfile(stdout);
}

} // namespace

void enrol(job& joined) {
  own_job = &joined;
  if (process_settings().backtrace != 0)
    print_backtrace_on_crash(joined.info().rank);
}

std::uint64_t farewell_context() noexcept {
  return derive_context(own_job->info().id, 0);
}

void testify(rank_actor& actor, std::uint32_t summons_word,
             function_ref<std::uint64_t()> catch_up) noexcept try {
  const job_info& info = own_job->info();
  const detail wanted = summons::from_word(summons_word).wanted;
  testimony said;
  said.rank = info.rank;
  if (wanted == detail::named)
    name_calls(said);
  else
    judge(actor, catch_up, said);
  if (wanted == detail::full) {
    if (said.state == activity::running && is_polling(actor))
      said.state = activity::polling;
    catch_up();
    describe(actor, said);
  }

  const unique_fd socket =
      wire::connect(server_id(info, info.hosts.host_of(info.rank)), wire::port::testimony);
  const std::string answer = encode(summons_word, said);
  std::string_view rest = answer;
  if (socket && wire::peer_of(socket.get()).uid == ::geteuid())
    send_pieces(socket.get(), rest);
  ::shutdown(socket.get(), SHUT_WR);
  if (wanted == detail::full && said.state == activity::blocked)
    flush_output();
} catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): silence convicts nobody.
} catch (const std::exception& failure) {
  die(format("rank {}: {}", actor.options().self, failure.what()));
}

void report_mistake(std::string_view what) noexcept {
  const call_stack stack = call_stack::of_this_thread();
  const library_call call(stack);
  const std::string reason = call.is_mpi()
                                 ? format("{}. Found in {} at {}", what, call.name(), call.source())
                                 : std::string(what);
  if (own_job != nullptr)
    own_job->abort(EXIT_FAILURE, reason);
  die(reason);
}

} // namespace missive::diagnostics
