#include "runtime/progress/background_thread.hpp"

#include "base/helper_thread.hpp"
#include "runtime/diagnostics/witness.hpp"
#include "runtime/progress/backoff.hpp"
#include "runtime/progress/shard.hpp"
#include "runtime/rank_actor.hpp"

#include <algorithm>

namespace missive {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::microseconds shortest_interval = 250us;
constexpr std::chrono::microseconds longest_interval = 4ms;
// A peer's next step usually follows sooner than this thread could sleep and wake.
constexpr std::chrono::microseconds linger = 50us;

} // namespace

background_thread::background_thread(rank_actor& actor, doorbell& bell)
    : actor_(actor), bell_(bell) {
  bell.recall();
  thread_ = start_helper_thread("missive", [this] { run(); });
}

background_thread::~background_thread() {
  bell_.dismiss();
  thread_.join();
}

void background_thread::run() noexcept try {
  is_library_thread = true;
  if (!light_fences_enabled.load())
    enable_light_fences();
  for (shard_set duties = 0; !bell_.is_dismissed();) {
    if (duties == 0) {
      bell_.park();
      interval_ = shortest_interval;
    } else {
      bell_.rest(interval_);
      interval_ = std::min(2 * interval_, longest_interval);
    }
    const shard_set nudged = bell_.take_nudges();
    for_each_bit(std::exchange(duties, 0) | nudged, [&](unsigned index) {
      if (look_at(actor_.shard_at(index), (nudged & only_shard(index)) != 0))
        duties |= only_shard(index);
    });
    if (const std::uint32_t summons = bell_.take_summons()) [[unlikely]]
      duties |= answer(summons);
  }
} catch (const std::exception& failure) {
  die(format("rank {}: {}", actor_.options().self, failure.what()));
}

bool background_thread::look_at(shard& actor, bool nudged) {
  const bool has_sleepers = (bell_.listened() & only_shard(actor.index())) != 0;
  if (actor_.options().tuning.background_progress == 0 && !has_sleepers)
    return false;
  const std::uint32_t polls = actor.polls();
  const bool attended = std::exchange(polls_seen_[actor.index()], polls) != polls;
  if (attended && (nudged || has_sleepers))
    return true;
  if (!attended)
    interval_ = shortest_interval;
  return !serve(actor);
}

bool background_thread::poll(shard& actor) {
  const bool happened = actor.poll(shard::poller::background);
  busy_polls_ += happened ? 1 : 0;
  return happened;
}

shard_set background_thread::answer(std::uint32_t summons) {
  shard_set unsettled = 0;
  diagnostics::testify(actor_, summons, [&] {
    for_each_bit(all_shards, [&](unsigned index) {
      shard& actor = actor_.shard_at(index);
      polls_seen_[index] = actor.polls();
      if (!serve(actor))
        unsettled |= only_shard(index);
    });
    return busy_polls_;
  });
  return unsettled;
}

/// Returns whether it left the shard idle and armed, and not to a thread of the program.
bool background_thread::serve(shard& actor) {
  const auto program_is_back = [&] { return actor.polls() != polls_seen_[actor.index()]; };
  if (poll(actor)) {
    const auto turn_ends = std::chrono::steady_clock::now() + longest_interval;
    for (backoff pace(true, linger); pace.pause() != backoff::advice::sleep;) {
      while (poll(actor)) {
        if (program_is_back() || std::chrono::steady_clock::now() > turn_ends)
          return false;
        pace.reset();
      }
      if (program_is_back())
        return false;
    }
  }
  actor.watch_open_work();
  actor.arm();
  return !poll(actor) && actor.is_armed();
}

} // namespace missive
