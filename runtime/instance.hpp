#pragma once

#include "runtime/communicators/communicator.hpp"
#include "runtime/rank_actor.hpp"
#include "runtime/startup/job.hpp"

#include <cstddef>
#include <memory>

namespace missive {

/// This process as a rank of its job. There is one, shared by every interface that uses the
/// runtime, and it lasts until the process ends.
class instance {
public:
  /// Joins the job on the first call. `rank_options::multithreaded` holds from the first call
  /// that asks for it.
  static instance& acquire(bool multithreaded);

  /// Undoes one `acquire`. The last one waits for all ranks. Unless a session is open, it tells the
  /// launcher that this one may exit.
  void release();

  /// The same for a use that the other ranks needn't share, so closing it waits for none of them.
  /// The caller first sees to it that no peer still needs an answer from this rank.
  static instance& open_session(bool multithreaded);
  void close_session();

  [[nodiscard]] job& launcher() noexcept { return *job_; }
  [[nodiscard]] rank_actor& actor() noexcept { return *actor_; }
  [[nodiscard]] const ref<communicator>& world() const noexcept { return world_; }
  [[nodiscard]] const ref<communicator>& self() const noexcept { return self_; }

  /// Memory that messages move faster from and to. `alignment` is a power of two.
  [[nodiscard]] void* allocate_buffer(std::size_t bytes, std::size_t alignment = 64);
  void free_buffer(void* address) noexcept;

private:
  explicit instance(bool multithreaded);
  static instance& enter(bool multithreaded);
  void leave_if_unused();

  std::unique_ptr<job> job_;
  std::unique_ptr<rank_actor> actor_;
  ref<communicator> world_;
  ref<communicator> self_;
  int users_ = 0;
  int sessions_ = 0;
  bool was_acquired_ = false;
  bool has_left_ = false;
};

} // namespace missive
