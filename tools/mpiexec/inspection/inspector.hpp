#pragma once

#include "tools/mpiexec/assignment.hpp"
#include "tools/mpiexec/inspection/host_survey.hpp"
#include "tools/mpiexec/progress.hpp"

#include <set>

namespace missive {

/// Surveys the whole job from mpiexec: to find out whether it is deadlocked, for `missive inspect`,
/// and at its time-out. It never blocks.
class inspector {
public:
  /// `ask` has every host start a survey.
  inspector(const assignment& job, progress& state, std::function<void(diagnostics::summons)> ask);

  void hear(host_news news);

  /// Calls `take` with a description of the job, soon.
  void describe_at_time_out(std::function<void(const std::string&)> take);

  /// No rank runs any more. A time-out that is waiting for its description gets none.
  void close();

  void watch(event_set& events);
  void attend();

private:
  using ranks = std::vector<diagnostics::testimony>;
  enum class purpose : std::uint8_t { wave, verdict, notice, inspection, time_out };

  struct visitor {
    unique_fd socket;
    /// Set once its survey has begun, and once that has ended.
    bool is_served = false;
    std::optional<std::string> unsent;
  };

  void admit_visitor();
  void start(purpose why);
  void conclude(ranks& said);
  void weigh(const ranks& said);
  void pronounce(const ranks& said, bool may_end_job);

  const assignment& job_;
  progress& state_;
  std::function<void(diagnostics::summons)> ask_;
  std::set<int> quiet_hosts_;
  unique_fd listener_;
  std::list<visitor> visitors_;
  std::function<void(const std::string&)> at_time_out_;

  // The survey under way.
  std::optional<purpose> purpose_;
  std::uint32_t survey_ = 0;
  ranks answers_;
  int hosts_heard_ = 0;
  moment deadline_ = never;

  /// The ranks' fingerprints in the last wave, if all were blocked, and since when they have been.
  std::vector<std::uint64_t> standstill_;
  moment standstill_since_;
  moment next_wave_{};
  /// A reason to keep waiting that only the names of the calls have shown.
  std::string lasting_doubt_;
  bool has_given_notice_ = false;
  /// Kept while standard error is full.
  std::string notice_;
};

} // namespace missive
