#pragma once

// Ends what waits in vain after a death or a revocation. Any thread may call these, but not as the
// owner of a shard, except where noted.

#include "base/function_ref.hpp"
#include "runtime/mailbox/envelope.hpp"
#include "runtime/rank_actor.hpp"

#include <functional>

namespace missive {
class communicator;
}

namespace missive::survival {

void bury(rank_actor& actor, peer_id dead);

/// Fails what is pending on `team` and all that is started later, on every member.
void revoke(communicator& team);
void revoke_here(rank_actor& actor, context_id context);
/// The same for the owner of `home`, on whom it doesn't wait.
void revoke_soon(shard& home, context_id context);

/// Waits for `goal`, unless `is_futile` says at first or after some loss that there is no point.
/// Returns whether the goal holds.
[[nodiscard]] bool wait_unless(rank_actor& actor, shard_set shards, const condition& goal,
                               function_ref<bool()> is_futile);

/// The same for a predicate, under the rules of `condition::holds`.
template <class Predicate>
[[nodiscard]] bool wait_until_unless(rank_actor& actor, shard_set shards,
                                     const Predicate& predicate, function_ref<bool()> is_futile) {
  return predicate() || wait_unless(actor, shards, predicate_condition(predicate), is_futile);
}

/// Tells `observer` of each death so far and to come, in order, once all that the rank had sent has
/// been taken in. There is one observer; an empty one ends it.
void observe_deaths(std::function<void(peer_id)> observer);

} // namespace missive::survival
