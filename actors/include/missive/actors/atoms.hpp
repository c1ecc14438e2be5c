#pragma once

#include <caf/atom.hpp>

namespace missive::actors {

// What `job::collectives()` understands. Each answer starts with the atom of its question.

/// `(barrier_atom)`
using barrier_atom = caf::atom_constant<caf::atom("barrier")>;
/// `(broadcast_atom, int root, buffer<T>)` gives the root's buffer. The others may be empty.
using broadcast_atom = caf::atom_constant<caf::atom("broadcast")>;
/// `(gather_atom, buffer<T>)` gives all ranks' buffers, of any sizes, joined in rank order.
using gather_atom = caf::atom_constant<caf::atom("gather")>;

// These take one number or a buffer of numbers, and combine those of all ranks element by element.
using sum_atom = caf::atom_constant<caf::atom("sum")>;
using product_atom = caf::atom_constant<caf::atom("product")>;
using min_atom = caf::atom_constant<caf::atom("min")>;
using max_atom = caf::atom_constant<caf::atom("max")>;

/// Starts what `job::forward_from_mpi` delivers: `(mpi_atom, int source, int tag, buffer<T>)`.
using mpi_atom = caf::atom_constant<caf::atom("mpi")>;

} // namespace missive::actors
