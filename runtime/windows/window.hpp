#pragma once

#include "runtime/windows/access.hpp"
#include "runtime/windows/memory.hpp"
#include "runtime/windows/shared_locks.hpp"
#include "transports/cuda/presence.hpp"

#include <memory>

namespace missive::windows {

class agent;

/// Memory of several ranks that each may access without the others' help. Any thread may call it,
/// and a rank is always a member. A call that the open epochs don't allow throws
/// `errc::wrong_epoch`. An access outside the window throws `errc::outside_window`: at once, or in
/// a dynamic window, from the call that completes it.
class window {
public:
  /// Collective over `parent`.
  window(communicator& parent, const contribution& own);
  ~window();

  /// Throws unless this rank's epochs have ended.
  void check_closable();
  /// Collective, and the last call.
  void close();

  [[nodiscard]] const communicator& team() const noexcept { return *team_; }
  [[nodiscard]] const part& part_of(int rank) const noexcept { return memory_[rank]; }

  /// For a dynamic window. They return false if the memory is attached already, or isn't.
  [[nodiscard]] bool attach(const void* base, std::size_t bytes);
  [[nodiscard]] bool detach(const void* base);

  // Accesses. Those that start with `try` do the usual kinds inline, or else nothing.

  /// `promise`, if given, is finished once the access is locally complete.
  void perform(const access& what, request* promise);

  /// The operand of a swap. `perform` doesn't need it to last.
  [[nodiscard]] std::array<std::byte, 2 * largest_word> pair_for_swap(const buffer& value,
                                                                      const buffer& expected) const;

  [[nodiscard]] bool try_put(const buffer& from, int rank, const place& to) noexcept {
    std::byte* const target = reach(rank, to, from);
    if (target != nullptr) [[likely]]
      copy_bytes(target, from.base, from.bytes);
    return target != nullptr;
  }

  [[nodiscard]] bool try_get(const buffer& to, int rank, const place& from) noexcept {
    const std::byte* const target = reach(rank, from, to);
    if (target != nullptr) [[likely]]
      copy_bytes(to.base, target, to.bytes);
    return target != nullptr;
  }

  /// Runs `update(address)` atomically on a few bytes, for which `own` is the origin's buffer.
  template <class Update>
  [[nodiscard]] bool try_update(const buffer& own, int rank, const place& at, Update update) {
    std::byte* const target =
        memory_.is_mapped_by_all() && own.bytes <= largest_word ? reach(rank, at, own) : nullptr;
    if (target != nullptr) [[likely]]
      locks_.atomically(rank, [&] { update(target); });
    return target != nullptr;
  }

  // Active targets. With `unchecked` the program promises that the post came before the start.

  void fence(bool opens_epoch);
  void post(const group& origins, bool unchecked);
  /// Waits for the posts.
  void start(const group& targets, bool unchecked);
  void complete();
  void wait();
  [[nodiscard]] bool test();

  // Passive targets. With `unchecked` the program promises that no other lock conflicts.

  void lock(int rank, bool exclusive, bool unchecked);
  void unlock(int rank);
  void lock_all(bool unchecked);
  void unlock_all();

  void flush(int rank, bool remotely) {
    if (!memory_.is_mapped_by_all() || !is_locked(rank)) [[unlikely]]
      return flush_orders(rank, remotely);
    if (remotely)
      std::atomic_thread_fence(std::memory_order_seq_cst);
    let_others_run();
  }
  void flush_all(bool remotely);
  /// Orders the program's own loads and stores against accesses.
  void sync();

private:
  /// The epoch that covers all ranks. From `fenced` on, it alone allows an access.
  enum class scope : std::uint8_t { none, locked_on_use, fenced, locked, unchecked };

  [[nodiscard]] scope epoch() const noexcept { return epoch_.load(std::memory_order_relaxed); }
  [[nodiscard]] hold hold_on(int rank) const noexcept {
    return memory_[rank].held.load(std::memory_order_acquire);
  }
  [[nodiscard]] bool has_locked_all() const noexcept {
    return epoch() != scope::none && epoch() != scope::fenced;
  }
  [[nodiscard]] bool is_locked(int rank) const noexcept {
    return has_locked_all() || hold_on(rank) >= hold::shared;
  }
  [[nodiscard]] bool may_access(int rank) const noexcept {
    return epoch() >= scope::fenced || hold_on(rank) >= hold::started;
  }

  /// Null unless both are runs of one length that this thread can copy between right now.
  [[nodiscard]] std::byte* reach(int rank, const place& at, const buffer& own) const noexcept {
    const part& theirs = memory_[rank];
    std::uint64_t offset = 0;
    if (!theirs.is_mapped || !may_access(rank) || own.layout != nullptr ||
        at.shape.layout != nullptr || at.shape.base != nullptr || at.shape.bytes != own.bytes ||
        __builtin_mul_overflow(static_cast<std::uint64_t>(at.displacement),
                               static_cast<std::uint64_t>(theirs.unit), &offset) ||
        offset > theirs.bytes || own.bytes > theirs.bytes - offset || cuda::may_be_loaded())
        [[unlikely]]
      return nullptr;
    return theirs.base + offset;
  }

  /// A program may poll a window in a loop of calls that never wait.
  void let_others_run() {
    if (++calls_ % 64 == 0) [[unlikely]]
      progress();
  }

  void progress();
  [[nodiscard]] bool has_died(int rank) const noexcept;
  void require_alive(int rank) const;
  [[nodiscard]] bool has_lost_an_origin() const noexcept;
  void open_access(int rank);
  [[nodiscard]] std::uint64_t offset_of(int rank, const place& at) const;
  void perform_at(const access& what, std::uint64_t offset, request* promise);
  void perform_with_device(const access& what, std::uint64_t offset, request* promise);
  void flush_orders(int rank, bool remotely);
  void end_flush(bool has_waited);
  [[nodiscard]] bool holds_locks();
  void require_no_access_epoch();
  void require_exposure() const;
  void translate(const group& given, std::vector<int>& ranks) const;
  void set_epoch(scope next) noexcept { epoch_.store(next, std::memory_order_relaxed); }

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local unsigned calls_ = 0;

  ref<communicator> team_;
  window_memory memory_;
  /// Empty if the targets' handlers keep the locks.
  shared_locks locks_;
  std::atomic<scope> epoch_ = scope::none;
  bool is_dynamic_;
  /// A rank that may be locked, or -1 if none is. It spares `lock` a count.
  std::atomic<int> last_locked_ = -1;

  // A rank has one epoch of each of these kinds at a time.
  std::atomic<bool> has_started_ = false;
  std::atomic<bool> has_posted_ = false;
  std::vector<int> targets_;
  std::vector<int> origins_;
  std::uint64_t completions_due_ = 0;
  /// An origin died before it completed, so the count of completions stays short.
  bool misses_completion_ = false;

  std::unique_ptr<agent> agent_;
};

} // namespace missive::windows
