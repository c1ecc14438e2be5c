#pragma once

#include "tools/mpiexec/overseer.hpp"

namespace missive {

/// An agent as its parent sees it: the process that leads to it, the link, and its last report.
/// The agent runs on the first of its hosts, and answers for them all.
class branch {
public:
  /// Connects to the boss's relay, which must not have started.
  branch(const assignment& whole, int first_host, int host_count, bool is_here, overseer& boss);

  void start();
  /// Does nothing unless the agent is there to hear it.
  void send(topic about, std::string_view body = {});

  void watch(event_set& events);

  /// Returns the next `lookup` or `address` frame, and deals with all else itself, failures
  /// included.
  [[nodiscard]] std::optional<frame> attend();

  void record_exit(pid_t process, int wait_status);

  /// Tells the agent that the job has failed, or gives up on it if it hasn't answered yet.
  void stop();

  /// Hangs up, and kills the process. An agent that is cut off ends its ranks.
  void drop();

  [[nodiscard]] int first_host() const noexcept { return first_host_; }
  [[nodiscard]] bool is_waiting() const noexcept { return stage_ == stage::waiting; }
  [[nodiscard]] bool is_connecting() const noexcept { return stage_ == stage::connecting; }
  [[nodiscard]] bool is_ready() const noexcept { return report_.ready; }
  [[nodiscard]] bool has_ended() const noexcept { return report_.ended || stage_ == stage::gone; }
  /// Whether nothing is left of it: no process, and no output.
  [[nodiscard]] bool is_over() const noexcept;

private:
  enum class stage : std::uint8_t { waiting, connecting, linked, gone };

  void await_greeting();
  [[nodiscard]] std::optional<frame> listen();
  void give_up(std::string reason, int status = EXIT_FAILURE);
  [[nodiscard]] const std::string& host() const noexcept;
  [[nodiscard]] std::chrono::seconds time_limit() const noexcept;

  const assignment& whole_;
  int first_host_;
  int host_count_;
  bool is_here_;
  overseer& boss_;
  stage stage_ = stage::waiting;
  /// For the ranks' output and errors, and for what ssh or srun itself has to say.
  unique_fd output_;
  unique_fd errors_;
  unique_fd complaints_;
  std::optional<host_link> link_;
  std::string program_;
  pid_t process_ = 0;
  int wait_status_ = 0;
  /// By when the agent must greet us; and once it is gone, by when its process must exit.
  moment deadline_ = never;
  progress report_;
};

} // namespace missive
