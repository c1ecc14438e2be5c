#pragma once

#include "runtime/communicators/communicator.hpp"
#include "runtime/dynamic/introductions.hpp"

#include <string>
#include <string_view>

namespace missive {

/// All members of both groups pass the same `seed`, and have never passed it before. Sends nothing.
[[nodiscard]] ref<communicator> make_intercommunicator(const communicator& local,
                                                       const group_ref& remote, std::uint64_t seed);

/// Joins the group of `local` with another that does the same. All members call it; only `leader`
/// calls `swap`. If that throws a `missive::error`, or the groups overlap, all members throw.
[[nodiscard]] ref<communicator> join_groups(communicator& local, int leader,
                                            const leaders_swap& swap);

/// A swap with the rank `partner` of `bridge`, which no receive of the program can disturb.
[[nodiscard]] std::string swap_text(const communicator& bridge, int partner, int tag,
                                    const std::string& text);

/// A swap with a process that passes the same `label`, where the two share no communicator.
[[nodiscard]] std::string swap_text(rank_actor& actor, peer_id partner, std::string_view label,
                                    const std::string& text);

// All members of both groups make these calls, in one order with their other collective calls.

/// A new communicator of the local group alone. Sends nothing.
[[nodiscard]] ref<communicator> local_side(communicator& both);

/// One communicator of both groups. A group that wants to be `high` comes second, unless both do.
[[nodiscard]] ref<communicator> merge(communicator& both, bool high);

} // namespace missive
