#pragma once

#include "mpi_shim/core/failure.hpp"
#include "mpi_shim/requests/status.hpp"

#include <memory>
#include <vector>

namespace missive::mpi {

/// Why `finished` failed, for the error handler of `comm`. `received` says that it was a receive.
[[nodiscard, gnu::cold]] failure failure_of(const request& finished, bool received, MPI_Comm comm);

[[noreturn, gnu::cold]] void reject_outcome(const request& finished, bool received, MPI_Comm comm);

inline void check_outcome(const request& finished, bool received, MPI_Comm comm) {
  if (finished.outcome != errc::ok) [[unlikely]]
    reject_outcome(finished, received, comm);
}

/// The failures of the requests that one call completes, which it raises once it has finished all.
class failure_list {
public:
  /// `position` is that of the request's status.
  [[gnu::cold]] void add(std::size_t position, const request& finished, bool received,
                         MPI_Comm comm);
  [[gnu::cold]] void add(std::size_t position, const failure& cause);

  /// For a call that completed one request.
  void raise() const {
    if (entries_) [[unlikely]]
      raise_first();
  }

  /// For a call that filled `count` statuses.
  void raise(status_array statuses, std::size_t count) const {
    if (entries_) [[unlikely]]
      raise_in_statuses(statuses, count);
  }

private:
  struct entry {
    std::size_t position;
    failure cause;
  };
  using entry_vector = std::vector<entry>;
  struct deleter {
    [[gnu::cold]] void operator()(entry_vector* entries) const noexcept;
  };

  [[noreturn, gnu::cold]] void raise_first() const;
  [[noreturn, gnu::cold]] void raise_in_statuses(status_array statuses, std::size_t count) const;

  // One pointer, since every wait makes a list and almost none adds to it.
  std::unique_ptr<entry_vector, deleter> entries_;
};

} // namespace missive::mpi
