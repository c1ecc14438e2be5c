#pragma once

#include "runtime/startup/notices.hpp"
#include "tools/mpiexec/progress.hpp"

#include <map>
#include <set>

namespace missive {

/// Puts a job's deaths, revocations and decisions in one order. Only mpiexec itself uses one.
class arbiter {
public:
  arbiter(int job_size, progress& state) noexcept : job_size_(job_size), state_(state) {}

  /// Returns what the ranks are to hear because of `news`.
  [[nodiscard]] std::vector<notice> hear(notice news);

private:
  /// An agreement that some member has voted in.
  struct motion {
    std::vector<int> members;
    std::set<int> awaited;
    std::map<int, ballot> votes;
  };

  void note_death(const notice& news);
  void note_vote(notice news);
  void decide(std::vector<notice>& told);

  int job_size_;
  progress& state_;
  std::set<int> dead_;
  std::map<std::uint64_t, motion> motions_;
};

} // namespace missive
