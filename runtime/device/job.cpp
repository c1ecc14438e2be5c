#include "runtime/device/job.hpp"

#include "base/settings.hpp"
#include "runtime/progress/shard.hpp"

#include <algorithm>

namespace missive::device {

void begin_local(request& promise, const shard& home) noexcept {
  promise.begin(home.index());
  promise.hold({});
}

void job::start_as_owner() noexcept {
  home_.suspend_as_owner(*this);
}

void job::fail(errc outcome, cuda::fault cause) noexcept {
  if (!has_failed()) {
    outcome_ = outcome;
    cause_ = cause;
  }
}

bool job::check(cuda::fault failure) noexcept {
  if (failure != nullptr)
    fail(errc::device, failure);
  return failure == nullptr;
}

void job::inherit(const request& finished) noexcept {
  if (finished.outcome != errc::ok)
    fail(finished.outcome, finished.outcome == errc::device ? finished.cause : nullptr);
}

void job::work_on(const cuda::place& place, order how) noexcept {
  if (!check(place.failure) || !place.is_device || how == order::unordered ||
      process_settings().cuda_default_stream == 0 ||
      std::ranges::count(fences_, place.owner, &lease::owner) != 0)
    return;
  lease fence;
  if (check(fence.take(*place.owner, cuda::resource::own_event)) &&
      check(place.owner->record(place.owner->default_stream(), fence.handle())))
    fences_.push_back(std::move(fence));
}

void job::arm() const noexcept {
  if (goal_ != nullptr)
    goal_->arm();
}

// It is handed to the shard only once it has left the stack: another thread may resume it at once.
void job::resume() noexcept {
  try {
    if (paused_)
      paused_.resume();
    else
      body_ = run();
    if (!body_.is_done())
      return home_.suspend(*this);
    body_.check();
  } catch (const std::exception& failure) {
    // Its streams and messages would go on using what has just been unwound.
    die(format("rank {} cannot go on with a GPU transfer: {}", home_.self(), failure.what()));
  }
  finish();
}

void job::finish() noexcept {
  body_ = {};
  fences_.clear();
  home_.owner().run([&] {
    if (has_failed()) {
      promise_.outcome = outcome_;
      promise_.cause = cause_;
    }
    promise_.finish();
    home_.settle();
  });
  delete this;
}

} // namespace missive::device
