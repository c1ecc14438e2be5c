#pragma once

#include "runtime/diagnostics/signature.hpp"
#include "runtime/mailbox/arrival.hpp"
#include "runtime/mailbox/request.hpp"

#include <unordered_map>

namespace missive::diagnostics {

/// What to send ahead of a message under `MISSIVE_CHECK`. It is empty unless the buffer has kept
/// its datatype.
[[nodiscard]] signature signature_of(const request& send) noexcept;

/// Holds the signatures of one peer's messages against the receives that match them.
/// The owner of the shard calls it.
class message_check {
public:
  explicit message_check(peer_id sender) noexcept : sender_(sender) {}

  /// For the next message.
  void expect(const signature& next) noexcept { next_ = next; }

  /// That message has matched, or is held. `receive` has its label and its size.
  void verify(const request& receive) const noexcept { verify(next_, receive); }
  void hold(const arrival& message) { held_[&message] = next_; }

  void verify_held(const arrival& message, const request& receive) noexcept;

private:
  void verify(const signature& sent, const request& receive) const noexcept;

  peer_id sender_;
  signature next_;
  std::unordered_map<const arrival*, signature> held_;
};

} // namespace missive::diagnostics
