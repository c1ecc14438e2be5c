#pragma once

#include "base/function_ref.hpp"
#include "base/intrusive_queue.hpp"
#include "runtime/progress/condition.hpp"
#include "transports/doorbell.hpp"

#include <sys/types.h>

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
    void sleep() noexcept {
      is_asleep_.store(true, std::memory_order_release);
      room_.bell_.sleep(ticket_, shards_, number_);
    }

    bed* next = nullptr;

  private:
    friend class sleepers;

    sleepers& room_;
    shard_set shards_;
    const condition& goal_;
    std::uint32_t ticket_ = 0;
    unsigned number_ = 0;
    pid_t thread_;
    bool is_woken_ = false;
    /// From then on its thread does nothing until it leaves the bed.
    std::atomic<bool> is_asleep_ = false;
    void (*errand_)() noexcept = nullptr;
  };

  void wake_satisfied();
  /// For work on `shard` that only a thread of the program may do.
  void wake_listeners(unsigned shard);

  /// Visits each thread, with whether it is asleep and its goal. Returns how many beds were ever
  /// taken, so that two visits show whether any has got up between them.
  unsigned for_each(function_ref<void(pid_t, bool, const condition&)> visit);
  /// Has each run `errand` as it leaves its bed, and returns how many will.
  std::size_t wake_with_errand(void (*errand)() noexcept);

private:
  void update_listening() noexcept;
  void wake_if(function_ref<bool(bed&)> chosen);

  doorbell& bell_;
  std::mutex mutex_;
  intrusive_queue<bed> beds_;
  unsigned numbers_ = 0;
};

} // namespace missive
