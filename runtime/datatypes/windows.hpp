#pragma once

#include "runtime/datatypes/movers.hpp"
#include "runtime/datatypes/plan.hpp"

// AVX-512 can gather or scatter any of 64 neighbouring bytes in one instruction, and touch no
// others. That moves short runs several at a time, and runs of varying length without a branch.

namespace missive {

/// Gives a window cycle to each step that would be faster with one.
void add_windows(plan& target);

#if defined(__x86_64__)
/// Moves bytes [offset, offset + bytes) of the step at `memory` that `cycle` belongs to.
void move_windows(direction way, const plan& source, const plan::window_cycle& cycle,
                  address memory, std::size_t offset, std::byte* stream,
                  std::size_t bytes) noexcept;
#endif

} // namespace missive
