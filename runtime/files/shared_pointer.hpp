#pragma once

#include "runtime/communicators/communicator.hpp"
#include "transports/shared_heap.hpp"

#include <atomic>
#include <cstdint>
#include <list>
#include <mutex>

namespace missive::files {

/// Tags below this on a file's communicator belong to its shared pointer.
inline constexpr int first_free_tag = 1 << 30;

/// A number that all ranks of a file advance. On one host it lies in shared memory. Otherwise rank
/// 0 keeps it, and its progress loop answers the others, also while its program computes.
class shared_pointer final : private continuation {
public:
  explicit shared_pointer(communicator& team) noexcept : team_(team) {}
  shared_pointer(const shared_pointer&) = delete;
  shared_pointer& operator=(const shared_pointer&) = delete;
  ~shared_pointer() = default;

  /// Rank 0 decides where the number lies, and the others `join` with the result.
  [[nodiscard]] block_name create();
  void join(block_name block) noexcept { name_ = block; }
  /// Rank 0 calls these around all use by others.
  void start_serving();
  void stop_serving();

  /// Returns the value before. Any thread of any rank may call it.
  [[nodiscard]] std::int64_t advance(std::int64_t distance);
  /// The same, only on rank 0.
  std::int64_t replace(std::int64_t value) { return std::atomic_ref(cell()).exchange(value); }

private:
  struct question {
    std::int64_t distance;
    std::int64_t reply_tag;
  };
  struct reply {
    request promise;
    std::int64_t value = 0;
  };

  [[nodiscard]] bool is_in_shared_memory() const noexcept { return name_.bytes != 0; }
  [[nodiscard]] bool needs_keeper() const noexcept {
    return !is_in_shared_memory() && team_.size() > 1;
  }
  [[nodiscard]] std::int64_t& cell();
  [[nodiscard]] std::int64_t ask_keeper(std::int64_t distance);
  void listen();
  void answer();

  [[nodiscard]] bool holds() const noexcept override { return listening_.is_done(); }
  void resume() noexcept override;

  communicator& team_;
  block_name name_;
  mapping block_;
  std::once_flag attached_;
  std::int64_t own_cell_ = 0;
  std::atomic<std::uint32_t> questions_asked_ = 0;

  request listening_;
  question heard_{};
  std::list<reply> replies_;
  request stopped_;
};

} // namespace missive::files
