#pragma once

#include "runtime/collectives/task.hpp"
#include "runtime/device/lease.hpp"
#include "runtime/mailbox/request.hpp"
#include "runtime/progress/condition.hpp"

#include <vector>

namespace missive {
class shard;
}

namespace missive::device {

using collectives::task;

/// Whether work on a buffer waits for what the program has queued on the default stream.
enum class order : bool { unordered, after_default_stream };

/// A piece of work on GPU memory: a coroutine that the progress loop resumes with each event or
/// message that it waits for. It finishes its request, and then deletes itself.
///
/// A failure of the driver doesn't unwind it. Later GPU work is skipped, but the job still waits
/// for what it has queued and sends what its peer waits for.
class job : private continuation, public collectives::pooled {
public:
  job(const job&) = delete;
  job& operator=(const job&) = delete;
  virtual ~job() = default;

  void start() noexcept { resume(); }
  /// Leaves the start to the progress loop.
  void start_as_owner() noexcept;

  [[nodiscard]] shard& home() const noexcept { return home_; }

  [[nodiscard]] bool has_failed() const noexcept { return outcome_ != errc::ok; }
  /// Null unless the driver failed.
  [[nodiscard]] cuda::fault cause() const noexcept { return cause_; }
  /// Only the first failure counts.
  void fail(errc outcome, cuda::fault cause = nullptr) noexcept;
  /// Returns whether there was no failure.
  bool check(cuda::fault failure) noexcept;
  /// Takes on the failure of one of its own requests, if that had one.
  void inherit(const request& finished) noexcept;

  /// For each buffer, before the start. Takes on a failure to locate it too.
  void work_on(const cuda::place& place, order how) noexcept;
  /// Events of the default streams that aren't known to have passed. Lanes wait for them.
  [[nodiscard]] std::vector<lease>& fences() noexcept { return fences_; }

  struct [[nodiscard]] pause {
    [[nodiscard]] bool await_ready() const noexcept { return goal.holds(); }
    void await_suspend(std::coroutine_handle<> paused) const noexcept {
      owner.paused_ = paused;
      owner.goal_ = &goal;
    }
    static void await_resume() noexcept {}

    job& owner;
    const condition& goal;
  };

  /// Only one thread at a time asks `goal`.
  pause until(const condition& goal) noexcept { return {*this, goal}; }
  /// The request must be on this job's shard.
  pause until(const request& awaited) noexcept {
    message_.awaited = &awaited;
    return until(message_);
  }

protected:
  /// `promise` has begun, and holds a buffer.
  job(shard& home, request& promise) noexcept : promise_(promise), home_(home) {}

  using continuation::runs_user_code;

  request& promise_;

private:
  struct request_goal final : condition {
    [[nodiscard]] bool holds() const noexcept override { return awaited->is_done(); }
    const request* awaited = nullptr;
  };

  virtual task run() = 0;

  [[nodiscard]] bool holds() const noexcept final { return goal_ == nullptr || goal_->holds(); }
  void arm() const noexcept final;
  [[nodiscard]] wait_subject subject() const noexcept final {
    return {.is_on_device = goal_ != &message_};
  }
  void resume() noexcept final;
  void finish() noexcept;

  shard& home_;
  task body_;
  std::coroutine_handle<> paused_;
  const condition* goal_ = nullptr;
  request_goal message_;
  std::vector<lease> fences_;
  errc outcome_ = errc::ok;
  cuda::fault cause_ = nullptr;
};

/// Begins a request that isn't a message, for a job to finish.
void begin_local(request& promise, const shard& home) noexcept;

} // namespace missive::device
