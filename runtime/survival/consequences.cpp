#include "runtime/survival/consequences.hpp"

#include "runtime/communicators/communicator.hpp"
#include "runtime/dynamic/home.hpp"
#include "runtime/progress/shard.hpp"
#include "runtime/survival/losses.hpp"
#include "runtime/survival/tidings.hpp"

#include <algorithm>
#include <mutex>

namespace missive::survival {
namespace {

/// Enough to empty a channel. The survivors may keep a shard busy for ever.
constexpr int most_last_polls = 1 << 14;

constinit std::atomic<std::uint64_t> sweeps = 0;

struct mourners {
  static mourners& only() {
    static auto& all = *new mourners;
    return all;
  }

  std::mutex mutex;
  std::vector<peer_id> buried;
  std::function<void(peer_id)> observer;
};

void take_last_messages(shard& home) {
  // This also has a network look at sockets that have been idle.
  static_cast<void>(home.is_flushed());
  bool happened = true;
  for (int polls = 0; happened && polls < most_last_polls; ++polls)
    home.owner().run([&] { happened = home.handle_events(); });
}

/// As the owner.
void fail_futile_receives(mailbox& inbound) {
  std::vector<std::pair<request*, errc>> futile;
  inbound.for_each_receive([&](const request& receive) {
    if (const errc obstacle = obstacle_to_receiving(receive.label); obstacle != errc::ok)
      futile.emplace_back(const_cast<request*>(&receive), obstacle);
  });
  for (const auto& [receive, obstacle] : futile) {
    inbound.withdraw(*receive);
    fail_receive(*receive, obstacle);
  }
}

/// Comes before a loss is noted: a thread that has seen it must find no shard that still sends.
void guard_shards(rank_actor& actor) {
  for (unsigned index = 0; index < shard_count; ++index) {
    shard& home = actor.shard_at(index);
    home.owner().run([&] {
      home.inbound().guard();
      home.for_each_link([](link& line) { line.out().guard(); });
    });
  }
}

void sweep(rank_actor& actor, std::optional<peer_id> dead) {
  for (unsigned index = 0; index < shard_count; ++index) {
    shard& home = actor.shard_at(index);
    home.owner().run([&] {
      if (link* const line = dead ? home.find_link(*dead) : nullptr)
        line->lose();
      if (dead && home.windows())
        home.windows()->on_death(*dead);
      fail_futile_receives(home.inbound());
      home.for_each_link([](link& line) { line.out().withdraw_futile(); });
      home.settle();
    });
    home.ring();
  }
  sweeps.fetch_add(1);
  actor.wake_satisfied();
}

class late_revocation final : public continuation {
public:
  explicit late_revocation(context_id context) noexcept : context_(context) {}

  [[nodiscard]] bool holds() const noexcept override { return true; }
  void resume() noexcept override {
    const std::unique_ptr<late_revocation> self(this);
    revoke_here(*own_home.actor, context_);
  }

private:
  context_id context_;
};

class goal_or_sweep final : public condition {
public:
  explicit goal_or_sweep(const condition& goal) noexcept : goal_(goal) {}

  [[nodiscard]] bool holds() const noexcept override {
    return goal_.holds() || sweeps.load(std::memory_order_relaxed) != seen_;
  }
  void arm() const noexcept override { goal_.arm(); }
  [[nodiscard]] wait_subject subject() const noexcept override { return goal_.subject(); }

  [[nodiscard]] bool follows_a_loss() const noexcept { return seen_ != 0; }

private:
  const condition& goal_;
  std::uint64_t seen_ = sweeps.load();
};

} // namespace

void bury(rank_actor& actor, peer_id dead) {
  for (unsigned index = 0; index < shard_count; ++index)
    take_last_messages(actor.shard_at(index));
  guard_shards(actor);
  note_death(dead);
  sweep(actor, dead);
  mourners& all = mourners::only();
  const std::scoped_lock lock(all.mutex);
  all.buried.push_back(dead);
  if (all.observer)
    all.observer(dead);
}

void observe_deaths(std::function<void(peer_id)> observer) {
  mourners& all = mourners::only();
  const std::scoped_lock lock(all.mutex);
  all.observer = std::move(observer);
  if (all.observer)
    std::ranges::for_each(all.buried, all.observer);
}

void revoke_here(rank_actor& actor, context_id context) {
  guard_shards(actor);
  if (note_revocation(context))
    sweep(actor, std::nullopt);
}

void revoke_soon(shard& home, context_id context) {
  home.suspend_as_owner(*new late_revocation(context));
}

void revoke(communicator& team) {
  if (team.trouble() == errc::revoked)
    return;
  const context_id context = team.identity().context;
  shard& home = team.actor().shard_at(team.identity().home_shard % shard_count);
  if (has_arbiter(team)) {
    // The launcher reaches all, even if this rank dies now.
    tell_arbiter({notice::kind::revocation, 0, context, everyone_in(team)});
  } else {
    home.owner().run([&] {
      for (const int member : everyone_in(team)) {
        if (static_cast<peer_id>(member) == home.self())
          continue;
        link& line = home.link_to(static_cast<peer_id>(member));
        line.out().post(frame_kind::revoke, {context, 0});
        line.wire().nudge();
      }
    });
  }
  revoke_here(team.actor(), context);
}

bool wait_unless(rank_actor& actor, shard_set shards, const condition& goal,
                 function_ref<bool()> is_futile) {
  do {
    const goal_or_sweep either(goal);
    if (either.follows_a_loss() && is_futile())
      return goal.holds();
    actor.wait(shards, either);
  } while (!goal.holds());
  return true;
}

} // namespace missive::survival
