#pragma once

#include "base/unique_fd.hpp"
#include "tools/mpiexec/line_merger.hpp"
#include "tools/mpiexec/process.hpp"

#include <atomic>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace missive {

/// Copies the ranks' output to ours. It has a thread of its own, so that a slow reader holds back
/// the ranks that print, and never the watch over the job.
class output_relay {
public:
  output_relay(bool tag_lines, bool to_terminal);
  ~output_relay();
  output_relay(const output_relay&) = delete;

  /// Returns what `rank` should have as its `file`, standard output or error. Only before `start`.
  [[nodiscard]] unique_fd connect(int rank, int file);

  /// The same for the merged output of other hosts, which is `interactive` if rank 0 is on one.
  [[nodiscard]] unique_fd connect_hosts(int file, bool interactive);

  /// The same for a job that is spawned after `start`. `tag` is used if lines are tagged.
  [[nodiscard]] unique_fd connect_later(int file, std::string_view tag);

  void start();

  /// Says that the ranks have ended. A process that they left behind gets a moment to finish.
  void finish() noexcept;

  /// Readable once all output has been written.
  [[nodiscard]] int done_descriptor() const noexcept { return done_.get(); }

  /// The `errno` with which writing failed, or 0. Any thread may call it.
  [[nodiscard]] int failure() const noexcept { return failure_; }

  /// Waits for the thread, and leaves standard error at the start of a line if `more_follows`.
  void join(bool more_follows);

private:
  struct stream {
    [[nodiscard]] bool is_over() const noexcept { return !source && text.pending.empty(); }

    unique_fd source;
    line_merger* merger;
    rank_text text;
    /// How much more to read before giving up on the rest.
    std::size_t allowance = std::string::npos;
  };

  [[nodiscard]] pipe_ends open_for(int file) const;
  void take_latecomers();
  rank_text& add(unique_fd source, int file, bool interactive);
  void run();
  void read_from(stream& rank_stream);
  [[nodiscard]] moment pass_on_all();
  void cut_off();

  bool tag_lines_;
  bool to_terminal_;
  line_merger output_;
  line_merger separate_errors_;
  /// `output_` when both go to one place, where their lines must not mix either.
  line_merger& errors_;
  std::deque<stream> streams_;
  std::string block_;
  std::mutex latecomers_mutex_;
  std::vector<stream> latecomers_;
  std::atomic<bool> is_finishing_ = false;
  /// Says that one of those two has changed.
  unique_fd wakeup_;
  unique_fd done_;
  std::atomic<int> failure_ = 0;
  std::thread thread_;
};

} // namespace missive
