#include "runtime/survival/losses.hpp"

#include "runtime/communicators/communicator.hpp"
#include "runtime/protocols/diversion.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

namespace missive::survival {
namespace {

/// A receive may outlast its communicator, so this many are remembered after their end.
constexpr std::size_t most_retired = 4096;

/// Whom a context's messages come from.
struct membership {
  [[nodiscard]] bool includes(peer_id peer) const noexcept {
    return members->rank_of(peer) || addressed->rank_of(peer);
  }

  group_ref members;
  group_ref addressed;
  /// The dead among both groups, in order.
  std::vector<peer_id> dead{};
  std::size_t acknowledged = 0;
  int users = 0;
};

struct register_of_losses {
  [[nodiscard]] membership* find(context_id context) noexcept {
    const auto found = contexts.find(context & ~context_id{1});
    return found != contexts.end() ? &found->second : nullptr;
  }

  [[nodiscard]] bool is_dead(peer_id peer) const noexcept {
    return std::ranges::find(dead, peer) != dead.end();
  }

  /// What stops all messages of a context. An odd one is that of collectives, which need everyone.
  [[nodiscard]] errc obstacle_to(context_id context) noexcept {
    if (revoked.contains(context & ~context_id{1}))
      return errc::revoked;
    const membership* const team = context % 2 == 1 ? find(context) : nullptr;
    return team != nullptr && !team->dead.empty() ? errc::rank_failed : errc::ok;
  }

  void mark(communicator& team) noexcept {
    team.set_trouble(obstacle_to(team.identity().context + 1));
  }

  void mark_all() {
    diagnostics::listing::for_each([this](communicator& team, std::string_view) { mark(team); });
  }

  std::mutex mutex;
  std::vector<peer_id> dead;
  std::unordered_set<context_id> revoked;
  /// Empty unless `is_enabled`.
  std::unordered_map<context_id, membership> contexts;
  std::vector<context_id> retired;
  std::size_t retirements = 0;
};

constinit std::atomic<bool> has_losses = false;

register_of_losses& the_register() {
  // Never destroyed: notices come for as long as the process lives.
  static auto& losses = *new register_of_losses;
  return losses;
}

template <class Action>
auto with_register(Action action) {
  register_of_losses& losses = the_register();
  const std::scoped_lock lock(losses.mutex);
  return action(losses);
}

} // namespace

constinit bool is_enabled = false;

bool has_died(peer_id peer) noexcept {
  return has_losses.load() &&
         with_register([&](register_of_losses& losses) { return losses.is_dead(peer); });
}

std::vector<peer_id> dead_members(const communicator& team) {
  return with_register([&](register_of_losses& losses) {
    const membership* const known = losses.find(team.identity().context);
    return known != nullptr ? known->dead : std::vector<peer_id>();
  });
}

errc obstacle_to_sending(context_id context) noexcept {
  return with_register([&](register_of_losses& losses) { return losses.obstacle_to(context); });
}

errc obstacle_to_receiving(const envelope& pattern) noexcept {
  return with_register([&](register_of_losses& losses) {
    const errc general = losses.obstacle_to(pattern.context);
    const membership* const team = losses.find(pattern.context);
    bool is_futile = false;
    if (carries_diversion(pattern.context))
      is_futile = losses.is_dead(static_cast<peer_id>(pattern.source));
    else if (general != errc::ok || team == nullptr)
      return general;
    else if (pattern.source == any_source)
      is_futile = team->dead.size() > team->acknowledged;
    else
      is_futile = pattern.source < team->addressed->size() &&
                  losses.is_dead(team->addressed->peer(pattern.source));
    return is_futile ? errc::rank_failed : errc::ok;
  });
}

std::size_t acknowledge(const communicator& team, std::size_t count) {
  return with_register([&](register_of_losses& losses) -> std::size_t {
    membership* const known = losses.find(team.identity().context);
    if (known == nullptr)
      return 0;
    return known->acknowledged = std::max(known->acknowledged, std::min(count, known->dead.size()));
  });
}

void acknowledge_for_good(const communicator& team) {
  with_register([&](register_of_losses& losses) {
    if (membership* const known = losses.find(team.identity().context))
      known->acknowledged = SIZE_MAX;
  });
}

void give_up(errc obstacle, const communicator& team) {
  if (obstacle == errc::revoked)
    fail(obstacle, "the communicator has been revoked");
  const std::vector<peer_id> dead = dead_members(team);
  if (dead.empty())
    fail(obstacle, "a rank that the call needs has died");
  fail(obstacle, "rank {} of the job has died", dead.back());
}

void give_up_on(const communicator& team, int dead_member) {
  fail(errc::rank_failed, "rank {} of the job has died", team.members()->peer(dead_member));
}

void enrol(communicator& team) {
  if (!is_enabled && !has_losses.load())
    return;
  with_register([&](register_of_losses& losses) {
    if (is_enabled) {
      const auto [place, is_new] = losses.contexts.try_emplace(
          team.identity().context, membership{team.members(), team.addressed()});
      membership& known = place->second;
      ++known.users;
      for (const peer_id peer : losses.dead)
        if (is_new && known.includes(peer))
          known.dead.push_back(peer);
      losses.retired.resize(most_retired);
    }
    losses.mark(team);
  });
}

void retire(const communicator& team) noexcept {
  if (!is_enabled)
    return;
  with_register([&](register_of_losses& losses) {
    membership* const known = losses.find(team.identity().context);
    if (known == nullptr || --known->users > 0)
      return;
    const context_id oldest =
        std::exchange(losses.retired[losses.retirements++ % most_retired], team.identity().context);
    if (const membership* const old = losses.find(oldest); old != nullptr && old->users == 0) {
      losses.contexts.erase(oldest);
      losses.revoked.erase(oldest);
    }
  });
}

void note_death(peer_id peer) {
  has_losses.store(true);
  with_register([&](register_of_losses& losses) {
    losses.dead.push_back(peer);
    for (auto& [context, team] : losses.contexts)
      if (team.includes(peer))
        team.dead.push_back(peer);
    losses.mark_all();
  });
}

bool note_revocation(context_id context) {
  has_losses.store(true);
  return with_register([&](register_of_losses& losses) {
    const bool is_news = losses.revoked.insert(context).second;
    losses.mark_all();
    return is_news;
  });
}

} // namespace missive::survival
