#pragma once

#include "base/fence.hpp"
#include "base/settings.hpp"
#include "runtime/mailbox/request.hpp"
#include "runtime/progress/condition.hpp"
#include "transports/address.hpp"

#include <array>
#include <atomic>
#include <memory>

namespace missive {

class background_thread;
class shard;
class shared_heap;
class sleepers;
class transport;

struct rank_options {
  peer_id self = 0;
  unsigned job_size = 1;
  /// Whether the host has more ranks than cores. The same on all of them.
  bool crowded = false;
  /// Whether the program calls from several threads at once, and so lets any thread run its code.
  bool multithreaded = false;
  settings tuning;
};

/// One rank: its shards, and the progress loop that drives them. Any thread may call anything.
/// Commands that send and receive are in messaging.hpp.
class rank_actor {
public:
  rank_actor(std::unique_ptr<transport> carrier, const rank_options& options);
  ~rank_actor();

  [[nodiscard]] const rank_options& options() const noexcept { return options_; }
  [[nodiscard]] shard& shard_at(unsigned index) const noexcept { return *shards_[index]; }
  /// A tally of the communicators and streams on a shard, by which streams find a quiet one.
  [[nodiscard]] std::atomic<int>& users_of(unsigned index) noexcept { return users_[index]; }
  [[nodiscard]] transport& carrier() const noexcept { return *transport_; }
  [[nodiscard]] sleepers& sleeping() const noexcept { return *sleepers_; }
  /// Null if the transport shares no memory.
  [[nodiscard]] shared_heap* heap() const noexcept;

  /// Handles what is ready on `shards`, and now and then on the others. Never waits, but gives the
  /// core away if there was nothing to do and cores are short. Returns whether anything happened.
  bool progress(shard_set shards);

  /// Runs the progress loop until `goal`, which only events on `shards` can bring about, holds.
  void wait(shard_set shards, const condition& goal);

  /// The same for a predicate, under the rules of `condition::holds`.
  template <class Predicate>
  void wait_until(shard_set shards, const Predicate& predicate) {
    if (!predicate())
      wait(shards, predicate_condition(predicate));
  }

  void wait(const request& awaited) {
    struct completion final : condition {
      explicit completion(const request& watched) : promise(watched) {}
      [[nodiscard]] bool holds() const noexcept override { return promise.is_done(); }
      [[nodiscard]] wait_subject subject() const noexcept override { return {.promise = &promise}; }
      const request& promise;
    };
    if (!awaited.is_done())
      wait(awaited.shards(), completion(awaited));
  }

  /// Leaves `work` with a shard, which resumes it once.
  void suspend(unsigned shard_index, continuation& work);

  /// Finishes a request that isn't a message, and wakes whoever waits for it.
  void complete(request& finished);

  /// Waits until peers have been given all that this rank owes them.
  void drain();
  /// Waits until what has been sent no longer needs this process in order to arrive.
  void flush();

  /// Wakes the sleeping threads whose goal holds, for a goal that no shard's event brings about.
  void wake_satisfied();

  /// From now on several threads may call at once, whatever `rank_options::multithreaded` said.
  /// With `any_runs_user_code` this is the same as if it had been set.
  void expect_threads(bool any_runs_user_code) noexcept;

  /// Starts or ends the background thread, which runs from the start. Not during other calls.
  void set_background_thread(bool running);

private:
  [[nodiscard]] shard_set own_shards() const noexcept;
  [[nodiscard]] shard_set unarmed(shard_set shards) const noexcept;
  bool poll(shard_set shards, bool is_choosy = false);
  bool sleep(shard_set shards, const condition& goal);

  std::array<std::unique_ptr<shard>, shard_count> shards_;
  rank_options options_;
  std::atomic<bool> expects_threads_{options_.multithreaded};
  std::unique_ptr<transport> transport_;
  std::unique_ptr<sleepers> sleepers_;
  std::unique_ptr<background_thread> background_;
  alignas(false_sharing_range) std::array<std::atomic<int>, shard_count> users_{};
};

} // namespace missive
