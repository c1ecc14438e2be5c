#pragma once

#include "runtime/communicators/communicator.hpp"
#include "transports/process_name.hpp"

#include <functional>
#include <string>

// A `peer_id` means something only in the process that has it. These are the ways for a group to
// travel. Every peer of any group that a process holds can be reached from it.

namespace missive {

/// For digests, and for an order on which strangers agree. Any thread may call it.
[[nodiscard]] process_name name_of(peer_id peer);

/// Gives its argument to the other side's leader, and returns what that one gave.
using leaders_swap = std::function<std::string(const std::string&)>;

/// Tells two groups of each other, and returns the other one, whatever jobs their members are of.
/// All members of both call it. Only the leaders call `swap`, equally often; if that throws a
/// `missive::error`, all of `local` throw it.
[[nodiscard]] group_ref trade_groups(communicator& local, int leader, const leaders_swap& swap);

/// Runs `work` on `leader`, and gives all members its result, or the `missive::error` that it
/// threw.
[[nodiscard]] std::string share_result(communicator& team, int leader,
                                       const std::function<std::string()>& work);

} // namespace missive
