#pragma once

// What this process knows of ranks that have died and communicators that are revoked, and what that
// means for an operation. Any thread may call these, also as the owner of a shard.

#include "base/error.hpp"
#include "runtime/mailbox/envelope.hpp"
#include "transports/address.hpp"

#include <vector>

namespace missive {
class communicator;
}

namespace missive::survival {

/// Whether the job outlives its ranks. Set before the first communicator is made.
extern constinit bool is_enabled;

[[nodiscard]] bool has_died(peer_id peer) noexcept;
/// The dead in either of its groups, in the order that all ranks hear of them.
[[nodiscard]] std::vector<peer_id> dead_members(const communicator& team);

/// Why no message may be sent with `context`, or `errc::ok`.
[[nodiscard]] errc obstacle_to_sending(context_id context) noexcept;
/// Why it is no use to wait for a message that `pattern` accepts, or `errc::ok`.
[[nodiscard]] errc obstacle_to_receiving(const envelope& pattern) noexcept;

/// Has the first `count` dead members no longer fail receives from any source. Returns how many
/// don't.
std::size_t acknowledge(const communicator& team, std::size_t count);
/// The same for all, now and later.
void acknowledge_for_good(const communicator& team);

/// Throws what a call that can't go on because of `obstacle` should.
[[noreturn, gnu::cold]] void give_up(errc obstacle, const communicator& team);
[[noreturn, gnu::cold]] void give_up_on(const communicator& team, int dead_member);

// For a communicator's constructor and destructor.
void enrol(communicator& team);
void retire(const communicator& team) noexcept;

// These only take note, and mark the communicators: see consequences.hpp.
void note_death(peer_id peer);
/// Returns whether that is news.
bool note_revocation(context_id context);

} // namespace missive::survival
