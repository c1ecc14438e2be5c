#pragma once

#include "base/function_ref.hpp"
#include "base/intrusive_queue.hpp"
#include "runtime/progress/condition.hpp"
#include "transports/doorbell.hpp"

#include <mutex>

namespace missive {

/// A rank's threads that sleep, or are about to. A peer's ring wakes one of them to poll; whoever
/// polls then wakes just those whose goal has come about. Any thread may call it.
class sleepers {
public:
  explicit sleepers(doorbell& bell) noexcept : bell_(bell) {}

  /// A thread's place among the sleepers, from before its last look until after it wakes.
  class bed {
  public:
    bed(sleepers& room, shard_set shards, const condition& goal);
    bed(const bed&) = delete;
    bed& operator=(const bed&) = delete;
    ~bed();

    /// Returns at once if anything has rung or woken this thread since it took the bed.
    void sleep() noexcept { room_.bell_.sleep(ticket_, shards_, number_); }

    bed* next = nullptr;

  private:
    friend class sleepers;

    sleepers& room_;
    shard_set shards_;
    const condition& goal_;
    std::uint32_t ticket_ = 0;
    unsigned number_ = 0;
    bool is_woken_ = false;
  };

  void wake_satisfied();
  /// For work on `shard` that only a thread of the program may do.
  void wake_listeners(unsigned shard);

private:
  void update_listening() noexcept;
  void wake_if(function_ref<bool(const bed&)> chosen);

  doorbell& bell_;
  std::mutex mutex_;
  intrusive_queue<bed> beds_;
  unsigned numbers_ = 0;
};

} // namespace missive
