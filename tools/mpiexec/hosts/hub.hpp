#pragma once

#include "tools/mpiexec/hosts/branch.hpp"

#include <deque>
#include <map>

namespace missive {

/// Runs several hosts' ranks through agents, and passes addresses between them.
class hub final : public crew {
public:
  hub(assignment share, overseer& boss);

  void conduct() override;
  void watch(event_set& events) override;
  void attend() override;
  void record_exit(pid_t process, int wait_status) override;
  void pass_on(const signal_notice& notice) override;
  void find_address(int rank) override { look_up(rank, nullptr); }
  void learn_address(int rank, std::string address) override;
  void survey(diagnostics::summons question) override;
  void announce(const notice& news) override;
  void abandon() override;

private:
  void connect_all();
  void await_all(bool (branch::*condition)() const noexcept);
  void stop_if_failed();
  void tell_all(topic about, std::string_view body = {});
  /// A null `asker` is the boss's parent.
  void look_up(int rank, branch* asker);

  assignment share_;
  overseer& boss_;
  /// In the order of their hosts.
  std::deque<branch> branches_;
  bool is_stopping_ = false;
  /// By rank. Each address crosses a link at most once.
  std::map<int, std::string> addresses_;
  std::multimap<int, branch*> askers_;
};

} // namespace missive
