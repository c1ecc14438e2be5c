#pragma once

#include "runtime/collectives/collectives.hpp"
#include "runtime/communicators/communicator.hpp"

#include <optional>

// Every member of `parent` makes these calls, in one order with its other collective calls, unless
// a comment says otherwise. A rank that is in no new communicator gets null.

namespace missive {

/// Sends nothing, so it serves the nonblocking form too.
[[nodiscard]] ref<communicator> duplicate(communicator& parent);

/// One communicator for each colour, ordered by key and then by rank in `parent`.
[[nodiscard]] ref<communicator> split(communicator& parent, std::optional<int> colour, int key);

/// One communicator for each set of ranks that share memory, of those that `join`.
[[nodiscard]] ref<communicator> split_by_shared_memory(communicator& parent, bool join, int key);

/// All of `members` pass the same group; other ranks may pass other groups. Sends nothing.
/// Throws `errc::invalid_argument` unless `parent` has all of `members`.
[[nodiscard]] ref<communicator> create(communicator& parent, const group_ref& members);

/// The same, but only `members` call it. Threads may call it at once with different tags.
[[nodiscard]] ref<communicator> create_group(communicator& parent, const group_ref& members,
                                             int tag);

/// Spreads tags over the shards if every member promises never to receive with `any_tag`. All
/// members of a communicator that was made with hints call this, and use it for nothing else until
/// this has finished. Returns null for the blocking form.
collectives::operation_ptr agree_on_sharding(collectives::form how, communicator& fresh,
                                             bool no_any_tag);

} // namespace missive
