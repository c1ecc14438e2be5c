#pragma once

#include "runtime/datatypes/buffer.hpp"
#include "runtime/device/region.hpp"
#include "runtime/mailbox/request.hpp"

// Commands that work on the rank's own buffers, wherever those are. Any thread may call them.

namespace missive {
class rank_actor;
class shard;
} // namespace missive

namespace missive::device {

// These run the progress loop while they wait, and throw what fails.
void copy_and_wait(rank_actor& actor, const buffer& to, const buffer& from);
void reduce_and_wait(rank_actor& actor, const reduction_step& step);

/// Copies, and then finishes a request that is under way and holds no buffer.
void finish_with_copy(request& promise, shard& home, const buffer& to, const buffer& from);

/// Begins a request that finishes with the work that is on a stream now.
void start_watching_stream(request& promise, shard& home, cuda::stream watched);
/// The same for what an event has captured. A context must be current.
void start_watching_event(request& promise, shard& home, cuda::event watched);

} // namespace missive::device
