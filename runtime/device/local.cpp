#include "runtime/device/local.hpp"

#include "runtime/device/lane.hpp"
#include "runtime/device/script.hpp"
#include "runtime/progress/shard.hpp"
#include "runtime/rank_actor.hpp"

namespace missive::device {
namespace {

script script_for_copy(const buffer& to, const buffer& from) {
  script steps;
  steps.work_on(to);
  steps.work_on(from);
  steps.copy(to, from);
  return steps;
}

void perform_and_wait(rank_actor& actor, script steps) {
  request promise;
  steps.start(promise, actor.shard_at(0));
  actor.wait(promise);
  if (promise.outcome != errc::ok)
    fail(promise.outcome, "{}",
         promise.outcome == errc::device ? promise.cause : "the reduction's function threw");
}

/// The wait is on a stream of our own, since the program may destroy its stream or record its event
/// again, and since a callback behind its later work would come late.
class watch final : public job {
public:
  watch(shard& home, request& promise, cuda::stream queue, std::optional<cuda::event> mark)
      : job(home, promise), queue_(queue), mark_(mark) {}

private:
  task run() override {
    const cuda::place place = cuda::locate_stream(queue_);
    lease recorded;
    if (!check(place.failure) ||
        (!mark_ && !(check(recorded.take(*place.owner, cuda::resource::own_event)) &&
                     check(place.owner->record(queue_, recorded.handle())))))
      co_return;
    lane behind(*this, place.owner);
    behind.queue(&cuda::context::wait_for_event, mark_.value_or(recorded.handle()));
    co_await behind.drain();
  }

  cuda::stream queue_;
  std::optional<cuda::event> mark_;
};

} // namespace

void copy_and_wait(rank_actor& actor, const buffer& to, const buffer& from) {
  if (holds(to) || holds(from)) [[unlikely]]
    perform_and_wait(actor, script_for_copy(to, from));
  else
    missive::copy(to, from);
}

void reduce_and_wait(rank_actor& actor, const reduction_step& step) {
  script steps;
  if (cuda::may_be_loaded()) [[unlikely]]
    for (const void* const base : {static_cast<const void*>(step.out), step.left, step.right})
      steps.work_on(step.array_at(base));
  if (steps.is_empty()) [[likely]]
    return step.op.apply(step.out, step.left, step.right, step.count);
  steps.reduce(step);
  perform_and_wait(actor, std::move(steps));
}

void finish_with_copy(request& promise, shard& home, const buffer& to, const buffer& from) {
  script_for_copy(to, from).finish(promise, home);
}

void start_watching_stream(request& promise, shard& home, cuda::stream watched) {
  begin_local(promise, home);
  (new watch(home, promise, watched, std::nullopt))->start();
}

void start_watching_event(request& promise, shard& home, cuda::event watched) {
  begin_local(promise, home);
  (new watch(home, promise, nullptr, watched))->start();
}

} // namespace missive::device
