#pragma once

#include "base/intrusive_queue.hpp"
#include "runtime/progress/condition.hpp"
#include "runtime/progress/ownership.hpp"
#include "runtime/protocols/link.hpp"
#include "transports/loopback.hpp"
#include "transports/transport.hpp"

#include <exception>
#include <memory>
#include <new>
#include <vector>

namespace missive {

class sleepers;
struct rank_options;

/// One actor of a rank: a mailbox, its links to peers, and the work that waits on them.
class shard final : channel_listener {
public:
  shard(unsigned index, transport& carrier, sleepers& asleep, const rank_options& options);
  virtual ~shard() = default;

  // Any thread may call these, but not as the owner.

  [[nodiscard]] unsigned index() const noexcept { return home_.index; }
  [[nodiscard]] peer_id self() const noexcept { return self_; }
  [[nodiscard]] bool shares_host_with(peer_id peer) const noexcept;
  /// Says that the condition of a continuation has come about. The owner may call it too.
  void ring() noexcept { home_.bell.ring(index()); }
  [[nodiscard]] ownership& owner() noexcept { return owner_; }

  enum class poller {
    /// A thread of the program, which leaves the poll out if another is at it.
    waiter,
    /// The same while it will soon poll again, and so may pass over peers that are ahead.
    choosy_waiter,
    /// The same after a sleep: the ring that woke it woke nobody else.
    woken,
    background,
  };

  /// Handles what has arrived and resumes what is ready. Returns whether anything happened.
  bool poll(poller who) {
    if (who <= poller::choosy_waiter) {
      if (const ownership::bias owned(owner_); owned && !has_suspended()) [[likely]] {
        count_poll();
        return handle_events(who == poller::choosy_waiter);
      }
    }
    return poll_and_resume(who);
  }

  /// Makes every event ring the doorbell. Poll once more, then check `is_armed`, before sleeping.
  void arm();
  [[nodiscard]] bool is_armed() const noexcept {
    return current_endpoint_.load(std::memory_order_acquire)->is_armed() &&
           suspended_are_armed_.load(std::memory_order_relaxed);
  }

  /// See `endpoint::is_flushed`.
  [[nodiscard]] bool is_flushed();

  /// Has rings wake the background thread for as long as this shard has work of its own left.
  void watch_open_work();

  void suspend(continuation& work);
  void let_any_thread_run_user_code() noexcept { any_thread_runs_user_code_.store(true); }

  /// Counts the polls of the program's threads, so that others can tell whether it is attended.
  [[nodiscard]] std::uint32_t polls() const noexcept {
    return polls_.load(std::memory_order_relaxed);
  }

  [[nodiscard]] bool has_suspended() const noexcept {
    return has_suspended_.load(std::memory_order_relaxed);
  }
  /// Whether anything waits for room in a channel.
  [[nodiscard]] bool is_stalled() const noexcept {
    return home_.is_stalled.load(std::memory_order_relaxed);
  }

  // Only the owner may call these.

  [[nodiscard]] mailbox& inbound() noexcept { return home_.inbound; }
  [[nodiscard]] std::unique_ptr<window_service>& windows() noexcept { return home_.windows; }

  void suspend_as_owner(continuation& work) noexcept;

  /// Puts a `Wider` in the place of the endpoint, which it must keep.
  template <class Wider, class... Arguments>
  Wider& widen(Arguments&... arguments) {
    auto* const wider =
        new Wider(std::move(endpoint_), *this, static_cast<channel_listener&>(*this), arguments...);
    endpoint_.reset(wider);
    current_endpoint_.store(wider, std::memory_order_release);
    return *wider;
  }

  [[nodiscard]] const intrusive_queue<continuation>& suspended() const noexcept {
    return suspended_;
  }

  template <class Visitor>
  void for_each_link(Visitor visit) const {
    for (const std::unique_ptr<link>& open : links_)
      if (open)
        visit(*open);
    if (own_line_)
      visit(own_line_->conversation);
  }

  /// The link to another rank, if it is open.
  [[nodiscard]] link* find_link(peer_id peer) const noexcept {
    return peer < links_.size() ? links_[peer].get() : nullptr;
  }

  [[nodiscard]] link& link_to(peer_id peer) {
    link* const open = find_link(peer);
    return open != nullptr ? *open : open_link(peer);
  }

  /// Handles frames, and retries what found its channel full.
  bool handle_events(bool is_choosy = false) try {
    home_.is_choosy = is_choosy;
    bool happened = endpoint_->poll();
    if (is_stalled()) [[unlikely]]
      happened |= resume_stalled();
    if (happened)
      settle();
    return happened;
  } catch (const std::bad_alloc&) {
    // A frame is half handled, and the call that happens to poll has its own request still posted.
    std::terminate();
  }

  /// Ends every command that may have sent to this rank or finished another thread's request.
  void settle() {
    if (own_line_ && own_line_->wire.has_frames()) [[unlikely]]
      deliver_to_self();
    if (((home_.bell.listened() | home_.bell.watched()) & only_shard(index())) != 0) [[unlikely]]
      wake_sleepers();
  }

private:
  struct own_line {
    own_line(link_home& home, peer_id self) noexcept : conversation(home, self, wire) {}

    loopback wire;
    link conversation;
  };

  [[nodiscard]] link& open_link(peer_id peer);
  void deliver_to_self();
  void on_channel(peer_id peer, channel& opened) override;
  void count_poll() noexcept { polls_.store(polls() + 1, std::memory_order_relaxed); }
  bool poll_and_resume(poller who);
  bool resume_stalled();
  [[nodiscard]] intrusive_queue<continuation> take_ready(bool may_run_user_code);
  void wake_sleepers();

  ownership owner_;
  alignas(false_sharing_range) link_home home_;
  std::vector<std::unique_ptr<link>> links_;
  std::unique_ptr<own_line> own_line_;
  peer_id self_;
  std::unique_ptr<endpoint> endpoint_;
  /// The same, for threads that don't own the shard.
  std::atomic<const endpoint*> current_endpoint_{endpoint_.get()};
  intrusive_queue<continuation> suspended_;
  std::atomic<std::uint32_t> polls_{0};
  std::atomic<bool> has_suspended_{false};
  std::atomic<bool> suspended_are_armed_{true};
  std::atomic<bool> any_thread_runs_user_code_;
  sleepers& sleepers_;
  const shared_heap* heap_;
};

} // namespace missive
