#include "actors/wire/transfers.hpp"

#include "actors/engine.hpp"

namespace missive::actors {

transfer_queue::~transfer_queue() {
  std::erase_if(unfinished_, [](const auto& each) { return each->promise.is_done(); });
  if (!unfinished_.empty())
    leave_to_runtime(std::move(unfinished_));
}

void transfer_queue::send(const recipient& to, detail::shared_bytes data) {
  auto started = std::make_unique<transfer>(std::move(data));
  start_send(started->promise, to, started->memory());
  if (started->promise.is_done())
    return;
  cost_ += window_cost(started->data.view().size());
  const std::scoped_lock lock(lock_);
  unfinished_.push_back(std::move(started));
  if (unfinished_.size() == 1)
    watch_oldest();
}

void transfer_queue::watch_oldest() {
  engine_.pending.when_done(unfinished_.front()->promise, [this] { drop_finished(); });
}

void transfer_queue::drop_finished() {
  {
    const std::scoped_lock lock(lock_);
    for (; !unfinished_.empty() && unfinished_.front()->promise.is_done(); unfinished_.pop_front())
      cost_ -= window_cost(unfinished_.front()->data.view().size());
    if (!unfinished_.empty())
      watch_oldest();
  }
  engine_.flow.relieve();
}

} // namespace missive::actors
