#pragma once

#include "base/function_ref.hpp"
#include "runtime/mailbox/arrival.hpp"
#include "runtime/mailbox/match_table.hpp"
#include "runtime/mailbox/request.hpp"
#include "runtime/mailbox/wildcard_index.hpp"

#include <atomic>

namespace missive {

/// Pairs incoming envelopes with posted receives, each in the order in which they came.
/// Only the thread that owns the shard may call it, except where noted.
class mailbox {
public:
  mailbox() = default;
  mailbox(const mailbox&) = delete;
  mailbox& operator=(const mailbox&) = delete;
  ~mailbox();

  [[nodiscard]] bool has_arrivals() const noexcept { return oldest_ != nullptr; }
  [[nodiscard]] bool has_receives() const noexcept {
    return !recent_receives_.empty() || !hashed_receives_.empty();
  }

  /// From the first death or revocation on, each send and receive must be checked for a point.
  void guard() noexcept { is_guarded_ = 1; }
  [[nodiscard]] bool is_guarded() const noexcept { return is_guarded_ != 0; }
  /// Neither `has_arrivals` nor `is_guarded`, in one test.
  [[nodiscard]] bool posts_at_once() const noexcept {
    return (reinterpret_cast<std::uintptr_t>(oldest_) | is_guarded_) == 0;
  }

  void post(request& receive) noexcept { recent_receives_.push(receive); }

  /// Removes and returns the oldest receive that accepts `incoming`, or null if there is none.
  [[nodiscard]] request* take_receive(envelope incoming) {
    request* const next = take_next_receive(incoming);
    return next != nullptr ? next : search_receives(incoming);
  }

  /// The same if that is the oldest receive of all and has no wildcard; else null.
  [[nodiscard]] request* take_next_receive(envelope incoming) noexcept {
    const bool is_next = hashed_receives_.empty() && !recent_receives_.empty() &&
                         recent_receives_.front().label == incoming;
    return is_next ? &recent_receives_.pop() : nullptr;
  }

  void withdraw(request& receive);

  /// Takes ownership of a message that no receive accepts.
  void hold(arrival& message) noexcept;

  /// The oldest held message that `pattern` accepts, or null.
  [[nodiscard]] arrival* find_arrival(const envelope& pattern) {
    return oldest_ == nullptr ? nullptr : search_arrivals(pattern);
  }

  /// The held message that its sender calls `token`, or null.
  [[nodiscard]] arrival* find_offer(const envelope& label, const link& from, std::uint32_t token);

  [[nodiscard]] arrival::owner take(arrival& message) noexcept;

  /// For reports. `visit` must not change the mailbox.
  void for_each_receive(function_ref<void(const request&)> visit) const;
  /// Oldest first.
  void for_each_arrival(function_ref<void(const arrival&)> visit) const;

  /// How many messages were ever held. Any thread may ask.
  [[nodiscard]] std::uint64_t arrivals() const noexcept {
    return arrivals_.load(std::memory_order_relaxed);
  }

private:
  [[nodiscard]] request* search_receives(envelope incoming);
  [[nodiscard]] request* take_hashed_receive(envelope incoming) noexcept;
  void hash(request& receive);
  void unhash(request& receive) noexcept;
  [[nodiscard]] arrival* search_arrivals(const envelope& pattern);
  [[nodiscard]] arrival* search_with_wildcard(const envelope& pattern);
  void hash_next_arrival();

  // Most programs receive in the order of sending, which needs no hashing. So both sides wait in
  // plain order, and are hashed only when a search passes them: once at most.
  intrusive_queue<request> recent_receives_;
  // Wildcard receives are hashed as they are written. A message then looks under its four
  // possible patterns, and the lowest posting number wins.
  match_table<request> hashed_receives_;
  std::size_t hashed_wildcards_ = 0;
  std::uint64_t postings_ = 0;

  arrival* oldest_ = nullptr;
  std::uintptr_t is_guarded_ = 0;
  arrival* newest_ = nullptr;
  arrival* oldest_unhashed_ = nullptr;
  match_table<arrival> hashed_arrivals_;
  std::atomic<std::uint64_t> arrivals_{0};
  // Has the messages up to `newest_indexed_`, which a long search with a wildcard has passed.
  wildcard_index indexed_arrivals_;
  arrival* newest_indexed_ = nullptr;
};

} // namespace missive
