#pragma once

#include "runtime/diagnostics/testimony.hpp"
#include "runtime/startup/notices.hpp"
#include "tools/mpiexec/event_set.hpp"

#include <map>

namespace missive {

/// Carries notices between a host's ranks and the arbiter. It never blocks, and keeps those for a
/// rank that hasn't started yet.
class herald {
public:
  herald(const std::vector<int>& ranks, std::function<void(notice)> pass_up);

  /// `rank` listens at the other end of `socket`.
  void connect(int rank, unique_fd socket);
  void announce(const notice& news);
  void watch(event_set& events);

  /// Makes the notices that are on their way from or to a rank count as those of a network do.
  void add_tally(diagnostics::testimony& said) const;

private:
  struct listener {
    notice_line line;
    std::uint64_t told = 0;
    std::uint64_t heard = 0;
  };

  void serve(int rank);

  std::map<int, listener> listeners_;
  std::function<void(notice)> pass_up_;
};

} // namespace missive
