#pragma once

#include "tools/mpiexec/overseer.hpp"
#include "tools/mpiexec/roster.hpp"
#include "tools/mpiexec/spawner.hpp"
#include "tools/mpiexec/spawns/offspring.hpp"
#include "tools/mpiexec/survival/herald.hpp"

#include <set>

namespace missive {

/// Runs one host's ranks from start to end: starts them, serves them, and stops them all if the job
/// fails.
class keeper final : public crew {
public:
  keeper(const assignment& share, overseer& boss);

  void conduct() override;
  void watch(event_set& events) override;
  void attend() override;
  void record_exit(pid_t process, int wait_status) override;
  void pass_on(const signal_notice& notice) override;
  void find_address(int rank) override;
  void learn_address(int rank, std::string address) override;
  void survey(diagnostics::summons question) override;
  void announce(const notice& news) override;
  void abandon() override;

private:
  void start_ranks();
  void serve_ranks();
  void report_deaths();
  void write_off_dead();
  void pass_up(host_news news);
  [[nodiscard]] bool has_processes() const noexcept;
  void signal_everyone(int signal);
  void await_children(moment deadline);
  void stop_ranks();
  void kill_everyone();

  const assignment& share_;
  overseer& boss_;
  spawner spawner_;
  roster roster_;
  herald herald_;
  /// The ranks whose death the server hasn't been told of yet.
  std::vector<int> newly_dead_;
  offspring offspring_{share_, boss_, spawner_.descriptor_limit()};
  /// From the start of the ranks on.
  std::optional<job_server> server_;
  std::optional<host_survey> survey_;
  bool is_serving_ = false;
  /// The ranks whose addresses other hosts are waiting for.
  std::set<int> wanted_;
};

} // namespace missive
