#pragma once

#include "runtime/collectives/operands.hpp"
#include "runtime/collectives/roots.hpp"
#include "runtime/communicators/communicator.hpp"
#include "runtime/datatypes/reduction.hpp"
#include "runtime/mailbox/request.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>

// A collective call is a plain struct of its arguments, and `launch` runs it in any form:
//
//   launch(how, team, allreduce{input, output, count, reduction(reduce_op::sum, type)});
//
// All members make a communicator's calls in one order, and from one thread at a time. The caller
// has checked that roots are members and that no count is negative.
//
// On an intercommunicator, each group gets what the other gave: blocks belong to the remote ranks,
// nothing is in place, roots are as roots.hpp says, and there are no scans.

namespace missive::collectives {

struct barrier {};

struct broadcast {
  array data;
  int root;
};

/// What gathers and scatters take. `all` is empty except at the root. There, an empty `own` means
/// in place.
struct rooted_arguments {
  [[nodiscard]] buffer own_block() const { return own ? own.data() : all(root); }

  array own;
  blocks all;
  int root;
};

/// `all` is regular.
struct gather : rooted_arguments {};
struct scatter : rooted_arguments {};

/// The blocks may have any sizes.
struct gatherv : rooted_arguments {};
struct scatterv : rooted_arguments {};

/// `all` is regular on every rank or varying on every rank. An empty `own` means in place.
struct allgather {
  [[nodiscard]] buffer own_block(int rank) const { return own ? own.data() : all(rank); }

  array own;
  blocks all;
};

/// Both are regular, varying or mixed, on every rank alike. An empty `outgoing` means in place.
struct alltoall {
  [[nodiscard]] const blocks& sent() const noexcept { return outgoing ? outgoing : incoming; }

  blocks outgoing;
  blocks incoming;
};

/// What all reductions take. In place, `input` is `output`. The caller keeps the context of a user
/// function alive until the operation is destroyed.
struct reduction_arguments {
  const void* input;
  void* output;
  std::size_t count;
  reduction op;
};

/// Only the root's `output` is used.
struct reduce : reduction_arguments {
  int root;
};

struct allreduce : reduction_arguments {};

/// Rank `r` gets `counts[r]` elements of the result, or `count` if there is no such list.
struct reduce_scatter : reduction_arguments {
  [[nodiscard]] std::size_t count_of(int rank) const noexcept {
    return counts ? static_cast<std::size_t>(counts[rank]) : count;
  }
  /// The elements of all ranks below `end`.
  [[nodiscard]] std::size_t count_before(int end) const noexcept {
    std::size_t total = 0;
    for (int rank = 0; rank < end; ++rank)
      total += count_of(rank);
    return total;
  }

  integers counts = {};
};

struct scan : reduction_arguments {};

/// Rank 0's `output` stays as it is.
struct exscan : reduction_arguments {};

enum class form : std::uint8_t { blocking, nonblocking, persistent };

/// A nonblocking or persistent collective. It holds its communicator, its datatypes and a copy of
/// its lists. Any thread may destroy it, but only while its request is done.
class operation {
public:
  operation(const operation&) = delete;
  operation& operator=(const operation&) = delete;
  virtual ~operation() = default;

  /// Done before the first start too. Only `outcome` and `cancelled` say anything.
  [[nodiscard]] request& promise() noexcept { return promise_; }

  /// Starts a persistent operation whose request is done. Ranks may start theirs in any order.
  virtual void start() noexcept = 0;

protected:
  operation() noexcept = default;

  request promise_;
};

using operation_ptr = std::unique_ptr<operation>;

/// Returns when this rank's part is over. Throws `missive::error`, or what a user function threw.
template <class Call>
void run(communicator& team, const Call& call);

/// `how` isn't `blocking`. A nonblocking operation is under way on return; a persistent one isn't.
template <class Call>
[[nodiscard]] operation_ptr make_operation(form how, communicator& team, const Call& call);

/// Returns null for the blocking form.
template <class Call>
operation_ptr launch(form how, communicator& team, const Call& call) {
  if (how != form::blocking)
    return make_operation(how, team, call);
  run(team, call);
  return nullptr;
}

} // namespace missive::collectives

namespace missive {

/// Returns once every member has called it.
inline void barrier(communicator& team) {
  collectives::run(team, collectives::barrier{});
}

} // namespace missive
