#include "runtime/device/lane.hpp"

#include "runtime/progress/shard.hpp"
#include "runtime/recording/hooks.hpp"

namespace missive::device {

bool lane::open() noexcept {
  if (!is_open_ && !job_.has_failed() &&
      job_.check(own_.take(*owner_, cuda::resource::own_stream))) {
    is_open_ = true;
    stream_ = own_.handle();
    for (const lease& fence : job_.fences())
      job_.check(owner_->wait_for_event(stream_, fence.handle()));
  }
  return !job_.has_failed();
}

task lane::drain() {
  milestone end;
  end.set(*this);
  co_await job_.until(end);
}

void milestone::set(lane& behind) noexcept {
  lane_ = behind.is_open_ ? &behind : nullptr;
  is_armed_ = false;
  set_at_ = recording::trace_time();
  copied_ = std::exchange(behind.copied_, 0);
  is_recorded_ =
      lane_ != nullptr &&
      (event_ || behind.job_.check(event_.take(behind.owner(), cuda::resource::own_event))) &&
      behind.job_.check(behind.owner().record(behind.stream_, event_.handle()));
}

cuda::progress milestone::query() const noexcept {
  return is_recorded_ ? lane_->owner().query_event(event_.handle())
                      : lane_->owner().query_stream(lane_->stream_);
}

bool milestone::holds() const noexcept {
  if (lane_ == nullptr)
    return true;
  cuda::progress state = query();
  // An error that stays has ended the context's work. After any other, the work may still run.
  if (!lane_->job_.check(state.failure))
    state = query();
  if (state.is_over)
    std::exchange(lane_, nullptr)->job_.fences().clear();
  if (state.is_over && recording::is_on())
    recording::note_gpu_work(set_at_, copied_);
  return state.is_over;
}

cuda::fault milestone::ring_when_reached() const noexcept {
  const auto ring = [](void* home) { static_cast<shard*>(home)->ring(); };
  const cuda::fault failure = lane_->owner().notify(lane_->stream_, ring, &lane_->job_.home());
  is_armed_ = failure == nullptr;
  return failure;
}

void milestone::arm() const noexcept {
  // If nothing would end the sleep, there must be none.
  if (lane_ != nullptr && !is_armed_ && ring_when_reached() != nullptr)
    lane_->job_.home().ring();
}

task await_fences(job& user) {
  if (user.fences().empty())
    co_return;
  lane behind(user, user.fences().front().owner());
  behind.open();
  co_await behind.drain();
}

} // namespace missive::device
