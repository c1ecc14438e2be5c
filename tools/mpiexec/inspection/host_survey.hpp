#pragma once

#include "runtime/diagnostics/testimony.hpp"
#include "runtime/startup/job_server.hpp"
#include "tools/mpiexec/event_set.hpp"
#include "transports/shared_heap.hpp"

#include <list>

namespace missive {

class doorbell;

/// What a host tells mpiexec: unasked when `is_quiet` changes, and in answer to a survey.
struct host_news {
  int host = 0;
  /// Every rank has had a thread asleep in the runtime for a moment. Only a hint.
  bool is_quiet = false;
  /// The survey that `ranks` answers, or 0.
  std::uint32_t survey = 0;
  std::vector<diagnostics::testimony> ranks;
};

void fields(auto& archive, host_news& news) {
  archive(news.host, news.is_quiet, news.survey, news.ranks);
}

/// Watches one host's ranks through their doorbells, which costs them nothing, and questions them
/// when mpiexec asks. It never blocks.
class host_survey {
public:
  /// How long a rank gets to answer, and then to read its debug information.
  static constexpr std::chrono::seconds answer_time{2};
  static constexpr std::chrono::seconds naming_time{10};

  host_survey(const job_layout& layout, int host, int host_memory,
              std::function<void(const host_news&)> tell);

  void record(const rank_event& event);
  /// `rank` has died, and the others have been told.
  void write_off(int rank) { members_.at(rank).stage = diagnostics::activity::exited; }

  /// Takes the place of any survey that is under way.
  void start(diagnostics::summons question);

  void watch(event_set& events);
  void attend();

private:
  struct member {
    /// What the rank's connection shows; `running` while it can be asked.
    diagnostics::activity stage = diagnostics::activity::starting;
    pid_t process = 0;
    std::uint32_t ticket = 0;
    /// The summons that it has yet to answer, or 0.
    std::uint32_t owed = 0;
    diagnostics::testimony said;
  };

  struct answer {
    unique_fd socket;
    std::string text;
    moment deadline;
  };

  /// Null until a rank has made the host's memory large enough.
  [[nodiscard]] doorbell* bell_of(int rank);
  void glance();
  void summon(int rank, diagnostics::detail wanted);
  void accept_answers();
  void take_answer(const std::string& text);
  /// Returns whether it had to ask anybody.
  bool ask_for_names();
  void finish();

  const job_layout& layout_;
  int host_;
  int host_memory_;
  std::function<void(const host_news&)> tell_;
  std::map<int, member> members_;
  mapping directory_;
  bool is_quiet_ = false;
  moment next_glance_;

  unique_fd listener_;
  std::list<answer> answers_;
  std::optional<diagnostics::summons> question_;
  moment deadline_ = never;
};

} // namespace missive
