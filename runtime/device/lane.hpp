#pragma once

#include "runtime/device/job.hpp"

namespace missive::device {

/// A stream on which a job queues work. Its own is taken at first use, and starts behind the job's
/// fences. All that was queued must be over before it is destroyed.
class lane {
public:
  /// `owner` may be null if the job has failed.
  lane(job& user, cuda::context* owner) noexcept : job_(user), owner_(owner) {}
  /// On a stream of the program.
  lane(job& user, cuda::context& owner, cuda::stream borrowed) noexcept
      : job_(user), owner_(&owner), stream_(borrowed), is_open_(true) {}

  [[nodiscard]] job& user() const noexcept { return job_; }
  [[nodiscard]] cuda::context& owner() const noexcept { return *owner_; }

  /// Calls `(owner().*work)(stream, arguments...)`, unless the job has failed.
  template <class... Parameters, class... Arguments>
  void queue(cuda::fault (cuda::context::*work)(cuda::stream, Parameters...) noexcept,
             const Arguments&... arguments) noexcept {
    if (open())
      job_.check((owner_->*work)(stream_, arguments...));
  }

  void copy(void* to, const void* from, std::size_t bytes) noexcept {
    queue(&cuda::context::copy, to, from, bytes);
    copied_ += bytes;
  }

  /// Returns whether work can be queued.
  bool open() noexcept;
  /// Waits for all that has been queued.
  task drain();

private:
  friend class milestone;

  job& job_;
  cuda::context* owner_;
  lease own_;
  cuda::stream stream_ = nullptr;
  bool is_open_ = false;
  /// Since the last milestone.
  std::size_t copied_ = 0;
};

/// Holds once the work that a lane had when it was `set` is over. This is how a copy's event comes
/// to the rank: the progress loop polls it, and before a sleep has the driver ring the doorbell.
class milestone final : public condition {
public:
  void set(lane& behind) noexcept;

  [[nodiscard]] bool holds() const noexcept override;
  void arm() const noexcept override;
  [[nodiscard]] cuda::fault ring_when_reached() const noexcept;

private:
  [[nodiscard]] cuda::progress query() const noexcept;

  lease event_;
  /// For a trace.
  std::uint64_t set_at_ = 0;
  std::size_t copied_ = 0;
  bool is_recorded_ = false;
  mutable bool is_armed_ = false;
  /// Null once it is reached.
  mutable lane* lane_ = nullptr;
};

/// Waits for the job's fences.
task await_fences(job& user);

} // namespace missive::device
