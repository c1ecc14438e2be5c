#pragma once

// A job on one host is an overseer with a keeper, which runs the ranks. A job on several is a tree:
// an overseer with a hub starts agents, and each agent is an overseer with a keeper or another hub.

#include "tools/mpiexec/assignment.hpp"
#include "tools/mpiexec/front.hpp"
#include "tools/mpiexec/hosts/host_link.hpp"
#include "tools/mpiexec/inspection/inspector.hpp"
#include "tools/mpiexec/output_relay.hpp"
#include "tools/mpiexec/progress.hpp"
#include "tools/mpiexec/recording/recorder.hpp"
#include "tools/mpiexec/survival/arbiter.hpp"

namespace missive {

/// The child processes of an overseer.
class crew {
public:
  virtual ~crew() = default;

  /// Returns when no rank runs any more, and all their output is on its way to the relay.
  virtual void conduct() = 0;

  /// Called before and after each wait.
  virtual void watch(event_set& events) = 0;
  virtual void attend() = 0;

  /// Takes a status from `waitpid`.
  virtual void record_exit(pid_t process, int wait_status) = 0;
  virtual void pass_on(const signal_notice& notice) = 0;

  /// The overseer's parent wants the address of a rank, or tells it.
  virtual void find_address(int rank) = 0;
  virtual void learn_address(int rank, std::string address) = 0;

  /// Has each host question its ranks, and give the answers to `overseer::pass_up`.
  virtual void survey(diagnostics::summons question) = 0;

  /// Takes what the arbiter says to the ranks that it concerns.
  virtual void announce(const notice& news) = 0;

  /// Ends every process at once, because this one is about to exit.
  virtual void abandon() = 0;
};

/// Stands between a crew and whoever wants its work: the user, or if it has a `parent`, another
/// overseer. It takes signals and orders, relays output, and reports the outcome.
class overseer {
public:
  overseer(const assignment& share, keeper_link link, host_link* parent);

  /// Returns the exit status.
  [[nodiscard]] int run(crew& members);

  /// Handles what happens until `deadline`, or returns sooner.
  void handle_events(moment deadline = never);

  /// Says that the crew is ready, and waits until all hosts are. Returns whether any is crowded,
  /// or nothing if the job has failed.
  [[nodiscard]] std::optional<bool> await_start();

  /// Says that the crew's ranks have ended, and waits until all have.
  void await_finish();

  /// These do nothing without a parent. The first is for a crew that is too busy to handle events.
  void keep_in_touch();
  void ask_for_address(int rank);
  void tell_address(int rank, const std::string& address);

  /// Takes the body of a `recording` frame to the overseer with no parent.
  void pass_up_recording(std::string_view body);
  /// Takes encoded `host_news` to the inspector, which the overseer with no parent has.
  void pass_up(std::string_view news);

  /// The overseer with no parent has the arbiter too.
  void tell_arbiter(notice news);
  [[nodiscard]] notice decode_notice(std::string_view body) const;

  /// Reads the body of a `lookup`, `address` or `recording` frame.
  [[nodiscard]] std::pair<int, std::string> decode_for_rank(std::string_view body) const;

  [[nodiscard]] bool is_agent() const noexcept { return parent_ != nullptr; }
  [[nodiscard]] progress& state() noexcept { return state_; }
  [[nodiscard]] output_relay& relay() noexcept { return relay_; }
  [[nodiscard]] const sigset_t& inherited_mask() const noexcept { return link_.inherited_mask; }

  /// As of the last time that one exited; true before that.
  [[nodiscard]] bool has_children() const noexcept { return has_children_; }

  /// Set once the user wants the job over: when to stop waiting for ranks, and for slow readers.
  [[nodiscard]] moment patience_ends() const noexcept { return patience_ends_; }

private:
  void reap();
  void time_out();
  void read_notice();
  void take_notice(const signal_notice& notice);
  void hear_parent();
  void obey(const frame& order);
  void report_to_parent();
  [[noreturn]] void abandon();
  void finish_output();
  [[nodiscard]] int report_to_user();

  const assignment& share_;
  keeper_link link_;
  host_link* parent_;
  crew* crew_ = nullptr;
  output_relay relay_;
  progress state_;
  progress reported_;
  arbiter arbiter_{share_.layout.hosts.size(), state_};
  std::optional<recorder> recorder_;
  std::optional<inspector> inspector_;
  moment timeout_at_;
  moment patience_ends_ = never;
  std::optional<bool> any_crowded_;
  bool may_finish_ = false;
  bool has_children_ = true;
  bool output_done_ = false;
};

/// Runs `share` with the crew that it needs, and returns the exit status.
[[nodiscard]] int oversee(const assignment& share, keeper_link link, host_link* parent);

} // namespace missive
