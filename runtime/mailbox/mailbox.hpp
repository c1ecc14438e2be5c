#pragma once

#include "runtime/mailbox/arrival.hpp"
#include "runtime/mailbox/match_table.hpp"
#include "runtime/mailbox/request.hpp"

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

  /// Whether no message is held and `post` needn't allocate.
  [[nodiscard]] bool can_post_at_once() const noexcept {
    return oldest_ == nullptr && !posted_.is_full();
  }

  void post(request& receive) {
    receive.posting_number = postings_++;
    posted_.add(receive);
    wildcards_ += receive.label.has_wildcard();
  }

  /// Removes and returns the oldest receive that accepts `incoming`, or null if there is none.
  [[nodiscard]] request* take_receive(envelope incoming) noexcept {
    return wildcards_ == 0 ? posted_.take(incoming) : take_receive_among_wildcards(incoming);
  }

  void withdraw(request& receive) noexcept;

  [[nodiscard]] bool has_receives() const noexcept { return !posted_.empty(); }

  /// Takes ownership of a message that no receive accepts.
  void hold(arrival& message);

  /// The oldest held message that `pattern` accepts, or null.
  [[nodiscard]] arrival* find_arrival(const envelope& pattern) noexcept {
    return oldest_ == nullptr ? nullptr : search_arrivals(pattern);
  }

  /// The held message that its sender calls `token`, or null.
  [[nodiscard]] arrival* find_offer(const envelope& label, const link& from,
                                    std::uint32_t token) noexcept;

  [[nodiscard]] arrival::owner take(arrival& message) noexcept;

  /// How many messages were ever held. Any thread may ask.
  [[nodiscard]] std::uint64_t arrivals() const noexcept {
    return arrivals_.load(std::memory_order_relaxed);
  }

private:
  [[nodiscard]] request* take_receive_among_wildcards(envelope incoming) noexcept;
  [[nodiscard]] arrival* search_arrivals(const envelope& pattern) noexcept;

  // Wildcard receives are hashed as they are written. A message then looks under its four
  // possible patterns, and the lowest posting number wins.
  match_table<request> posted_;
  std::size_t wildcards_ = 0;
  std::uint64_t postings_ = 0;

  arrival* oldest_ = nullptr;
  arrival* newest_ = nullptr;
  match_table<arrival> held_;
  std::atomic<std::uint64_t> arrivals_{0};
};

} // namespace missive
