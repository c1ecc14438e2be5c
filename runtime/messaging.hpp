#pragma once

#include "runtime/mailbox/request.hpp"

#include <cstddef>
#include <optional>

// The commands that a thread gives its rank. Any thread may call them. A request keeps the
// datatype of its buffer alive. `rank_actor::wait` waits for one. A buffer may be on a GPU.

namespace missive {

class rank_actor;
class shard;
struct arrival;

/// Which messages of which mailbox a receive or a probe accepts.
struct selector {
  shard* home;
  envelope label;
};

/// Where a message goes, and with which envelope.
struct recipient : selector {
  peer_id peer;
};

// The commonest commands take their arguments in registers. A structure would be written in
// narrow stores and read in wide loads, which must wait for every earlier store to leave the core.
namespace detail {
[[nodiscard]] bool try_send_run(shard& home, peer_id peer, context_id context,
                                std::uint64_t source_and_tag, std::byte* data, std::size_t bytes);
[[nodiscard]] bool try_send(shard& home, peer_id peer, envelope label, const buffer& data);
void post_receive(request& promise, shard& home, context_id context, std::uint64_t source_and_tag);
} // namespace detail

/// Sends a small message whole if that is possible right now, which needs no request.
[[nodiscard]] inline bool try_send(const recipient& to, const buffer& data) {
  if (data.layout != nullptr) [[unlikely]]
    return detail::try_send(*to.home, to.peer, to.label, buffer{data});
  return detail::try_send_run(*to.home, to.peer, to.label.context, to.label.source_and_tag(),
                              data.base, data.bytes);
}

void start_send(request& promise, const recipient& to, const buffer& data,
                send_mode mode = send_mode::standard);

/// A message longer than `data` fills it, and the request's outcome is `errc::truncated`.
/// `combine`, if given, must last until the request is done.
inline void start_receive(request& promise, const selector& from, const buffer& data,
                          const combiner* combine = nullptr) {
  promise.hold(data);
  promise.combine = combine;
  detail::post_receive(promise, *from.home, from.label.context, from.label.source_and_tag());
}

/// Withdraws a send or a receive unless it has been matched. The request finishes either way, and
/// then says whether it was `cancelled`.
void cancel(rank_actor& actor, request& promise);

enum class probe_mode : bool {
  peek,
  /// Takes the message out of the mailbox, so that only `start_receive` on the result gets it.
  claim,
};

struct probed_message {
  envelope label;
  std::size_t bytes;
  /// Set by `probe_mode::claim`.
  arrival* claimed;
};

/// Makes progress once, and looks for the oldest message that `from` accepts.
[[nodiscard]] std::optional<probed_message> try_probe(rank_actor& actor, const selector& from,
                                                      probe_mode mode);

/// Waits for such a message.
[[nodiscard]] probed_message probe(rank_actor& actor, const selector& from, probe_mode mode);

void start_receive(request& promise, arrival& claimed, const buffer& data,
                   const combiner* combine = nullptr);

} // namespace missive
