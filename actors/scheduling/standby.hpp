#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace missive::actors {

class engine;

/// The thread that does what can't wait for a handler to return. It fires timers, and while the
/// rank is busy it looks in every 1 to 8 ms: it sends unfinished batches, and takes in messages
/// if no worker does. It never runs a handler. Any thread may call it.
class standby {
public:
  using time_point = std::chrono::steady_clock::time_point;

  explicit standby(engine& home) noexcept : engine_(home) {}

  void start();
  void stop() noexcept;

  /// Call it after scheduling a timer.
  void wake_by(time_point due);
  /// Call it after making the rank busy.
  void rouse();

private:
  void run();
  [[nodiscard]] bool look_in();
  void signal();

  engine& engine_;
  std::atomic<time_point> wakes_at_{time_point::max()};
  std::atomic<bool> is_ticking_{false};
  std::mutex mutex_;
  std::condition_variable signals_;
  bool is_signalled_ = false;
  bool is_dismissed_ = false;
  std::thread thread_;
};

/// Starts a thread that CAF's hooks and the runtime know as ours. An exception ends the job.
[[nodiscard]] std::thread start_thread(engine& home, const char* name, std::function<void()> body);

/// Lets the runtime handle what has come for actors, without waiting or yielding.
void poll_runtime(engine& home);

} // namespace missive::actors
