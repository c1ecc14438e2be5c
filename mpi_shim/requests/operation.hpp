#pragma once

#include "mpi_shim/requests/status.hpp"

namespace missive::mpi {

/// What a request stands for when it is more than one plain send or receive.
class operation {
public:
  operation(const operation&) = delete;
  operation& operator=(const operation&) = delete;
  virtual ~operation() = default;

  /// Any thread may ask, under the rules of `condition::holds`.
  [[nodiscard]] virtual bool is_done() const noexcept { return promise().is_done(); }
  /// Once it is done, this gives its status and its outcome.
  [[nodiscard]] virtual const request& promise() const noexcept = 0;
  /// Where all of its promises are.
  [[nodiscard]] virtual shard_set shards() const noexcept { return promise().shards(); }

  /// Once it is done: gives its status, and throws its `failure`. By default both are those of its
  /// promise, and the failure is for the handler of `comm`.
  virtual void report(status_ref status, MPI_Comm comm) const;

  /// Starts a persistent operation again.
  virtual void start() {}
  virtual void cancel() {}

  bool persistent = false;
  /// Started, and not yet completed by a wait or a test.
  bool active = true;
  /// Its status describes a message.
  bool receives = false;
  /// A program may neither cancel it nor free it while it is pending.
  bool collective = false;
  /// The program does the work: see generalized.hpp.
  bool generalized = false;
  /// It may seem done and not be: see survival/wildcards.hpp.
  bool interruptible = false;

protected:
  operation() noexcept = default;
};

} // namespace missive::mpi
