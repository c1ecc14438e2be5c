#include "transports/shm/shm_endpoint.hpp"

#include <utility>

namespace missive::shm {
namespace {

// Going back from polling to ringing costs a system call, which sparse traffic shouldn't pay.
constexpr unsigned rings_before_polling = 4;
constexpr std::size_t most_polled = 32;
// Polling this many costs less than finding out that they are idle.
constexpr std::size_t polled_for_free = 4;

} // namespace

shm_endpoint::shm_endpoint(arena& shared, peer_id self, unsigned shard, std::uint32_t ring_bytes,
                           bool kernel_copy, channel_listener& listener)
    : bell_(shared.slot(self).bell), home_{shared, self, shard, ring_bytes, kernel_copy, armed_},
      listener_(listener) {}

void shm_endpoint::connect(peer_id peer) {
  channels_.resize(home_.shared.ranks());
  channels_[peer] = std::make_unique<shm_channel>(home_, peer);
  opened_.push_back(channels_[peer].get());
  listener_.on_channel(peer, *channels_[peer]);
}

bool shm_endpoint::poll() {
  const bool was_rung = (bell_.rung() & only_shard(home_.shard)) != 0;
  if (was_rung) [[unlikely]]
    answer_callers();
  if (++polls_ == 0 && polled_count_ > polled_for_free) [[unlikely]]
    stop_polling_idle_channels();

  bool happened = was_rung;
  const std::size_t count = listed_.size();
  for (std::size_t step = 0, index = first_; step < count; ++step) {
    shm_channel& source = *listed_[index];
    index = index + 1 < count ? index + 1 : 0;
    if (source.has_frame() && !(source.is_ahead && source.sink->can_wait())) {
      happened = source.was_busy = true;
      if (!source.deliver()) {
        first_ = index; // The next poll starts with those that this one didn't reach.
        break;
      }
    }
  }
  if (count != polled_count_) [[unlikely]]
    drop_rung_channels();
  return happened;
}

void shm_endpoint::answer_callers() {
  bell_.answer(home_.shard);
  const auto callers = home_.shared.callers(home_.self, home_.shard);
  for (std::size_t word = 0; word < callers.size(); ++word) {
    if (callers[word].load() == 0)
      continue;
    for_each_bit(callers[word].exchange(0), [&](unsigned bit) {
      const auto peer = static_cast<peer_id>(word * 64 + bit);
      if (channels_.empty() || !channels_[peer])
        connect(peer);
      shm_channel& caller = *channels_[peer];
      if (!std::exchange(caller.is_listed, true))
        listed_.push_back(&caller);
      if (++caller.rings >= rings_before_polling && polled_count_ < most_polled &&
          !caller.is_polled()) {
        caller.set_polled(true);
        ++polled_count_;
        armed_.store(false, std::memory_order_relaxed);
      }
    });
  }
}

void shm_endpoint::drop_rung_channels() {
  std::erase_if(listed_, [](shm_channel* source) {
    source->is_listed = source->is_polled() || source->has_frame();
    return !source->is_listed;
  });
  if (first_ >= listed_.size())
    first_ = 0;
  if (!listed_.empty())
    armed_.store(false, std::memory_order_relaxed);
}

void shm_endpoint::stop_polling_idle_channels() {
  const std::size_t before = polled_count_;
  for (shm_channel* source : listed_) {
    if (!std::exchange(source->was_busy, false) && source->is_polled()) {
      source->set_polled(false);
      source->rings = 0;
      --polled_count_;
    }
  }
  if (polled_count_ != before)
    fence_processes();
}

void shm_endpoint::arm() {
  bool needs_fence = std::exchange(polled_count_, 0) > 0;
  for (shm_channel* source : opened_) {
    if (source->is_polled())
      source->set_polled(false);
    source->rings = 0;
    needs_fence |= source->ask_for_room();
  }
  if (needs_fence)
    fence_processes();
  armed_.store(true, std::memory_order_relaxed);
}

} // namespace missive::shm
