#pragma once

#include "runtime/mailbox/request.hpp"

// If either buffer of a message is on a GPU, only its envelope travels the usual way, so that it is
// matched in its turn. The match hands both ends to runtime/device/, which moves the data in
// ordinary messages of its own, named by a ticket. Neither end has to know of the other's memory.
//
//   small, from the host      an eager message, which a `receive_proxy` lands
//   small, from a GPU         announce; the data follows unasked, under the sender's ticket
//   large, or from a GPU and synchronous
//                             announce; once matched the receiver sends divert, with its ticket

namespace missive {

class shard;

struct diversion {
  peer_id peer;
  std::uint32_t ticket;
  /// The data comes unasked, in one message.
  bool is_pushed;
  bool is_from_device;
};

/// Is matched in place of a receive whose buffer is on a GPU. The owner of the shard calls it.
class receive_proxy {
public:
  /// Takes the next piece of an eager message.
  virtual void land(const std::byte* piece, std::size_t size) noexcept = 0;
  virtual void follow(const diversion& way) noexcept = 0;

protected:
  ~receive_proxy() = default;
};

/// Whether messages of `context` only move the data of others.
[[nodiscard]] bool carries_diversion(context_id context) noexcept;

/// Any thread may call it.
[[nodiscard]] std::uint32_t next_ticket() noexcept;

// The owner of `home` calls these with a matched request, which they see finished.
void take_over_send(shard& home, request& send, peer_id peer, std::uint32_t ticket);
void take_over_receive(shard& home, request& receive, const diversion& way);

} // namespace missive
