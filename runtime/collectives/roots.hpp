#pragma once

// On an intercommunicator, the other group names a collective's root by its rank, and the root's
// own group by one of these.

namespace missive::collectives {

/// This rank is the root.
inline constexpr int root_here = -1;
/// Another rank of this group is, so this one has nothing to do.
inline constexpr int root_beside = -2;

} // namespace missive::collectives
