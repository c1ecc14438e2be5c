#pragma once

#include "runtime/windows/conversation.hpp"

namespace missive::windows {

/// How far operations must have come.
enum class completion : bool {
  /// The origin's buffers are free, and results are in them.
  local,
  remote,
};

/// Sends a window's orders, and takes the answers. Any thread may call it, except where noted.
class client {
public:
  explicit client(conversations& talks) noexcept : talks_(talks) {}

  /// Starts an access at `offset` bytes into the target's part. It waits only while too much is
  /// under way. `promise`, if given, has begun, and is finished once the access is locally
  /// complete. A buffer may be on a GPU only if `needs_messages`.
  void submit(const access& what, std::uint64_t offset, request* promise, bool needs_messages);

  /// Whether a flush is likely to follow an access. Then the first asks for its answer right away.
  void expect_flushes(bool likely) noexcept {
    expects_flushes_.store(likely, std::memory_order_relaxed);
  }

  /// Returns false if there was nothing to wait for.
  bool flush(int rank, completion goal);
  bool flush_all(completion goal);

  /// Sends an order without data, which needs no flush, and doesn't wait.
  void tell(int rank, verb what);
  /// Sends such an order to each rank, and waits for the answers.
  void ask(std::span<const int> ranks, verb what);

  /// Asks for a lock, and throws if its target or its holder has died.
  void lock(int rank, bool exclusive);

  /// Uses up a post of `rank`, once there is one.
  void await_post(int rank);

  /// Throws the first failure that a target has reported since the last call.
  void raise_fault() {
    if (has_fault_.load(std::memory_order_relaxed)) [[unlikely]]
      throw_fault();
  }

  // Only the owner of the shard may call these.
  void on_death(conversation& target) noexcept;
  void on_answer(conversation& from, frame_header header, const std::byte* payload,
                 std::size_t size);

private:
  class transfer;

  /// Says that an order is over, with all before it.
  struct ticket {
    [[nodiscard]] bool is_due() const noexcept {
      return with == nullptr || with->retired.load(std::memory_order_acquire) >= number;
    }

    conversation* with = nullptr;
    std::uint64_t number = 0;
  };

  [[nodiscard]] bool copy_through_kernel(const access& what, std::uint64_t offset);
  void send_in_pieces(const access& what, std::uint64_t offset, request* promise);
  void send_described(const access& what, std::uint64_t offset, request* promise,
                      bool needs_messages);
  void hold_back(conversation& to, ticket oldest);
  void await(std::span<const ticket> tickets);
  void throw_fault();

  // As the owner.
  [[nodiscard]] bool wants_answer(const conversation& to, const access& what) const noexcept;
  conversation::awaited& expect(conversation& to, std::size_t bytes);
  void expect_result(conversation& to, const buffer& result, std::size_t start, std::size_t bytes,
                     request* promise);
  void note_unconfirmed(conversation& to);
  [[nodiscard]] ticket send_question(conversation& to, verb what);
  [[nodiscard]] ticket begin_flush(conversation& to, completion goal);
  [[nodiscard]] static ticket overload(conversation& to) noexcept;
  static void retire(conversation& with) noexcept;
  void note_fault(int rank, fault failure, const char* cause) noexcept;
  void note_attention(conversation& target, bool is_attentive) noexcept;

  conversations& talks_;
  /// Those that may have anything to flush.
  std::vector<conversation*> busy_;
  std::uint32_t next_tag_ = 0;
  std::atomic<bool> expects_flushes_ = true;
  std::atomic<bool> has_fault_ = false;
  int faulty_rank_ = 0;
  fault fault_;
  const char* fault_cause_ = nullptr;
};

} // namespace missive::windows
