#pragma once

#include <caf/actor_control_block.hpp>
#include <caf/message_id.hpp>

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

namespace missive::actors {

class engine;

/// In a job that outlives its ranks: knows which have died, and fails the requests that they owed
/// an answer to. Any thread may call it, except where noted.
class casualties {
public:
  explicit casualties(engine& home);

  /// In between, each death becomes a record from this rank, behind the last of the dead one's.
  void start();
  void stop() const noexcept;

  [[nodiscard]] bool are_possible() const noexcept { return are_possible_; }
  [[nodiscard]] bool has_died(int rank) const noexcept {
    return is_dead_[static_cast<std::size_t>(rank)].load();
  }
  /// How many deaths have had all their effects.
  [[nodiscard]] std::uint64_t count() const noexcept { return count_.load(); }

  /// Before a request leaves for `rank`, and when its response has come.
  void expect_response(int rank, const caf::strong_actor_ptr& asker, caf::message_id request);
  void note_response(caf::actor_id asker, caf::message_id response);

  /// Only for the thread that takes in messages.
  void on_death(int rank);

private:
  struct open_request {
    int rank;
    caf::weak_actor_ptr asker;
    caf::message_id id;
  };

  engine& engine_;
  bool are_possible_;
  std::vector<std::atomic<bool>> is_dead_;
  std::atomic<std::uint64_t> count_{0};
  std::mutex mutex_;
  /// By the asker's id and its number for the request.
  std::map<std::pair<caf::actor_id, std::uint64_t>, open_request> requests_;
  std::size_t prune_at_ = 0;
};

} // namespace missive::actors
