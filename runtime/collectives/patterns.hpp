#pragma once

#include "base/function_ref.hpp"
#include "runtime/collectives/exchange.hpp"
#include "runtime/collectives/task.hpp"

// Ways of moving blocks that several collectives are built from.

namespace missive::collectives {

/// The block that belongs to a rank, or to a place in a ring.
using block_source = function_ref<buffer(int)>;

/// How many peers a rank has messages in flight with, at most.
inline constexpr int peer_window = 32;

enum class direction : bool { inward, outward };

/// The root receives or sends each other rank's block, and copies its own unless that is in place.
task serve_ranks(exchange& self, direction way, block_source block, buffer own);

/// Each rank sends every rank a block, and receives one from each.
task trade_blocks(exchange& self, block_source outgoing, block_source incoming);

/// The `places` ranks from `first` on, around the circle, each have the block of their place. They
/// pass them along until each has all.
task circulate(exchange& self, int first, int places, block_source block);

} // namespace missive::collectives
