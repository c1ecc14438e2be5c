#pragma once

#include "actors/wire/records.hpp"

#include <caf/actor_control_block.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace missive::actors {

class engine;
namespace detail {
struct lane;
}

/// One thread's lanes for one typed mailbox. Their values leave as `(source, buffer<std::byte>)`
/// for the mailbox's actor on each rank: when a lane is full, when the worker's turn ends, or when
/// the standby thread looks in.
class lane_set : public std::enable_shared_from_this<lane_set> {
public:
  lane_set(engine& home, caf::actor_id mailbox);
  ~lane_set();

  // Only its thread may call these.

  [[nodiscard]] detail::lane* lanes() const noexcept { return lanes_.get(); }
  /// Sends what the lane has, and waits for the receiver if need be. Then `bytes` may fit.
  void make_room(int rank, std::size_t bytes);
  /// Has the values of a lane that nobody watched sent.
  void announce(int rank);

  // Any thread may call these.

  void flush();
  /// Sends what is there, and stops watching if there was nothing.
  void look_in();
  [[nodiscard]] bool is_watched() const noexcept { return is_watched_.load(); }

private:
  struct destination {
    std::vector<std::byte> storage;
    std::byte* sent = nullptr;
    caf::strong_actor_ptr actor;
  };

  // Under the lock.
  bool send(int rank);
  bool send_watched();
  void stop_watching(bool from_other_thread);

  engine& engine_;
  caf::actor_id mailbox_;
  std::unique_ptr<detail::lane[]> lanes_;
  std::mutex mutex_;
  std::vector<destination> destinations_;
  std::vector<int> watched_;
  std::atomic<bool> is_watched_{false};
};

/// All the lane sets of a rank. Any thread may call it.
class lane_sets {
public:
  void add(const std::shared_ptr<lane_set>& lanes);
  void remove(const std::shared_ptr<lane_set>& lanes);

  void flush_all();
  void send_waiting_values();
  [[nodiscard]] bool any_is_watched() const;

private:
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<lane_set>> sets_;
};

} // namespace missive::actors
