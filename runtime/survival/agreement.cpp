#include "runtime/survival/agreement.hpp"

#include "runtime/collectives/vote.hpp"
#include "runtime/survival/losses.hpp"
#include "runtime/survival/tidings.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace missive::survival {
namespace {

/// Keeps a communicator's count of agreements apart from its other counts.
constexpr std::uint64_t series = 0x6167726565;
constexpr unsigned half = 32;

struct undecided {
  static undecided& only() {
    static auto& all = *new undecided;
    return all;
  }

  std::mutex mutex;
  std::map<std::uint64_t, agreement*> by_key;
};

group_ref without(const group& members, const std::vector<peer_id>& dead) {
  std::vector<peer_id> living;
  for (int rank = 0; rank < members.size(); ++rank)
    if (std::ranges::find(dead, members.peer(rank)) == dead.end())
      living.push_back(members.peer(rank));
  return make_ref<group>(std::move(living));
}

} // namespace

agreement::agreement(communicator& team, ballot own)
    : team_(&team), key_(mix(mix(team.identity().context, series), team.count_use(series))),
      own_bits_(own.bits) {
  const unsigned home = team.identity().home_shard % shard_count;
  if (!has_arbiter(team)) {
    const auto apart = make_ref<communicator>(team.actor(), team.members(), team.rank(),
                                              communicator_identity{derive_context(key_, 0), home},
                                              team.is_inter() ? team.addressed() : nullptr);
    messages_ = collectives::make_operation(
        collectives::form::nonblocking, *apart,
        collectives::allreduce{{&own_bits_, &result_.bits, sizeof own_bits_,
                                reduction(reduce_op::bitwise_and, collectives::byte_type())}});
    return;
  }
  if (team.is_inter())
    own.bits = ~((~own.bits & UINT32_MAX) << own_shift());
  promise_.begin(home);
  {
    const std::scoped_lock lock(undecided::only().mutex);
    undecided::only().by_key[key_] = this;
  }
  tell_arbiter({notice::kind::vote, 0, key_, everyone_in(team), std::move(own)});
}

unsigned agreement::own_shift() const noexcept {
  return team_->addressed()->size() != 0 && team_->addressed()->peer(0) < team_->members()->peer(0)
             ? half
             : 0;
}

void agreement::decide(std::uint64_t key, ballot result) {
  std::unique_lock lock(undecided::only().mutex);
  const auto entry = undecided::only().by_key.extract(key);
  lock.unlock();
  agreement& decided = *entry.mapped();
  if (decided.team_->is_inter())
    result.bits >>= half - decided.own_shift();
  decided.result_ = std::move(result);
  decided.dead_ = dead_members(*decided.team_);
  decided.team_->actor().complete(decided.promise_);
}

const agreement& agreement::wait() const {
  team_->actor().wait(promise());
  if (promise().outcome != errc::ok)
    give_up(promise().outcome, *team_);
  return *this;
}

ref<communicator> agreement::survivors() const {
  group_ref members = without(*team_->members(), dead_);
  const group_ref remote = team_->is_inter() ? without(*team_->addressed(), dead_) : nullptr;
  if (remote && remote->size() == 0)
    fail(errc::rank_failed, "every rank of the remote group has died");
  const int rank = members->rank_of(team_->actor().options().self).value_or(0);
  const communicator_identity identity{derive_context(key_, 1),
                                       team_->identity().home_shard % shard_count};
  return make_ref<communicator>(team_->actor(), std::move(members), rank, identity, remote);
}

} // namespace missive::survival
