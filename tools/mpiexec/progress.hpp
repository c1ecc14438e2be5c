#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace missive {

/// One failure causes others on other hosts, whose news may come first. Later kinds are less
/// likely to be such an effect.
enum class cause : std::uint8_t { told_to_stop, abort, exit, signal, launcher };

/// Why a job didn't succeed.
struct verdict {
  int status = 0;
  std::string reason;
  /// Whether the ranks that are still running must be stopped.
  bool fatal = false;
  cause kind = cause::launcher;

  bool operator==(const verdict&) const = default;
};

/// How far the ranks of some hosts have come. An agent reports every change to its parent.
struct progress {
  /// All has been checked, and the ranks can be started.
  bool ready = false;
  bool crowded = false;
  bool any_joined = false;
  /// A rank that exited happily without joining: harmless until another one joins.
  std::optional<int> absentee;
  /// No rank runs any more.
  bool ended = false;
  verdict outcome;

  bool operator==(const progress&) const = default;

  /// Ends the job, unless an earlier cause already has.
  void condemn(cause kind, int status, std::string reason);

  /// The same, but replaces an earlier cause with the same status, as a mere effect of this one.
  void overrule(int status, std::string reason);

  /// Takes in what some of these hosts report, except `ready` and `ended`.
  void include(const progress& part);

  /// Ends the job if some ranks wait for one that will never join.
  void check_attendance();
};

void fields(auto& archive, progress& state) {
  verdict& outcome = state.outcome;
  archive(state.ready, state.crowded, state.any_joined, state.absentee, state.ended, outcome.status,
          outcome.reason, outcome.fatal, outcome.kind);
}

} // namespace missive
