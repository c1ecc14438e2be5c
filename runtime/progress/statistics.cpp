#include "runtime/progress/statistics.hpp"

#include "runtime/progress/shard.hpp"
#include "runtime/rank_actor.hpp"

#include <algorithm>

namespace missive {

constinit sleep_statistics sleeping;

queue_statistics inspect_queues(rank_actor& actor) {
  queue_statistics found;
  std::vector<bool> is_linked(actor.options().job_size);
  for (unsigned index = 0; index < shard_count; ++index) {
    shard& home = actor.shard_at(index);
    home.owner().run([&] {
      const mailbox& inbound = home.inbound();
      inbound.for_each_receive([&](const request&) { ++found.posted_receives; });
      inbound.for_each_arrival([&](const arrival& message) {
        ++found.held_messages;
        found.held_bytes += message.terms.is_eager ? message.terms.bytes : 0;
      });
      found.ever_held += inbound.arrivals();
      for (peer_id peer = 0; peer < is_linked.size(); ++peer)
        if (home.find_link(peer) != nullptr)
          is_linked[peer] = true;
    });
  }
  found.peers = static_cast<std::uint64_t>(std::ranges::count(is_linked, true));
  return found;
}

void sleep_statistics::add(std::uint64_t nanoseconds_slept) {
  times.fetch_add(1, std::memory_order_relaxed);
  nanoseconds.fetch_add(nanoseconds_slept, std::memory_order_relaxed);
  if (auto* const observer = on_wake.load())
    observer(nanoseconds_slept);
}

} // namespace missive
