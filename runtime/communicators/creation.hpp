#pragma once

#include "runtime/collectives/collectives.hpp"
#include "runtime/communicators/communicator.hpp"

#include <optional>
#include <string_view>

// Every member of `parent` makes these calls, in one order with its other collective calls, unless
// a comment says otherwise. A rank that is in no new communicator gets null. The children of an
// intercommunicator are intercommunicators, and there is none where either group would be empty.

namespace missive {

/// Sends nothing, so it serves the nonblocking form too.
[[nodiscard]] ref<communicator> duplicate(communicator& parent);

/// One communicator for each colour, ordered by key and then by rank in `parent`.
[[nodiscard]] ref<communicator> split(communicator& parent, std::optional<int> colour, int key);

/// One communicator for each set of ranks that share memory, of those that `join`.
[[nodiscard]] ref<communicator> split_by_shared_memory(communicator& parent, bool join, int key);

/// All of `members` pass the same group; other ranks may pass other groups. Sends nothing
/// within one group. Throws `errc::invalid_argument` unless `parent` has all of `members`.
[[nodiscard]] ref<communicator> create(communicator& parent, const group_ref& members);

/// The same within one group, but only `members` call it. Threads may call it at once with
/// different tags.
[[nodiscard]] ref<communicator> create_group(communicator& parent, const group_ref& members,
                                             int tag);

/// The same without a parent: all of `members`, which this rank is one of, pass the same `label`.
/// Threads may call it at once with different labels.
[[nodiscard]] ref<communicator> create_from_group(rank_actor& actor, const group_ref& members,
                                                  std::string_view label);

/// Spreads tags over the shards if every member promises never to receive with `any_tag`. All
/// members of a communicator that was made with hints call this, and use it for nothing else until
/// this has finished. An intercommunicator keeps to one shard. Returns null for the blocking form.
collectives::operation_ptr agree_on_sharding(collectives::form how, communicator& fresh,
                                             bool no_any_tag);

} // namespace missive
