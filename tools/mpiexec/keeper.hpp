#pragma once

#include "tools/mpiexec/front.hpp"
#include "tools/mpiexec/roster.hpp"
#include "tools/mpiexec/spawner.hpp"

namespace missive {

/// Runs one job from start to end: starts the ranks, serves them, and stops them all if one fails.
class keeper {
public:
  keeper(const job_options& options, keeper_link link);

  /// Returns mpiexec's exit status.
  [[nodiscard]] int run();

private:
  void start_ranks();
  void watch_ranks();
  /// Handles what happens until `deadline`, or returns sooner. Says whether `also` is readable.
  bool handle_events(moment deadline, int also = -1);
  void serve_ranks();
  void reap();
  void take_notice();
  void signal_everyone(int signal);
  void await_children(moment deadline);
  void stop_ranks();
  void kill_everyone();
  [[nodiscard]] int report();

  keeper_link link_;
  std::chrono::seconds timeout_;
  moment timeout_at_;
  spawner spawner_;
  job_server server_;
  output_relay relay_;
  roster roster_;
  bool has_children_ = false;
  /// Set once the user wants the job over: when to stop waiting for ranks, and for slow readers.
  moment patience_ends_ = never;
};

} // namespace missive
