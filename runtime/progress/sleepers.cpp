#include "runtime/progress/sleepers.hpp"

namespace missive {

sleepers::bed::bed(sleepers& room, shard_set shards, const condition& goal)
    : room_(room), shards_(shards), goal_(goal) {
  const std::scoped_lock lock(room.mutex_);
  number_ = room.numbers_++;
  ticket_ = room.bell_.ticket();
  room.beds_.push(*this);
  room.update_listening();
}

sleepers::bed::~bed() {
  const std::scoped_lock lock(room_.mutex_);
  room_.beds_.remove(*this);
  room_.update_listening();
}

void sleepers::update_listening() noexcept {
  shard_set shards = 0;
  beds_.for_each([&](const bed& taken) { shards |= taken.shards_; });
  bell_.listen(shards);
}

void sleepers::wake_satisfied() {
  wake_if([](const bed& taken) { return taken.goal_.holds(); });
}

void sleepers::wake_listeners(unsigned shard) {
  wake_if([&](const bed& taken) { return (taken.shards_ & only_shard(shard)) != 0; });
}

void sleepers::wake_if(function_ref<bool(const bed&)> chosen) {
  const std::scoped_lock lock(mutex_);
  beds_.for_each([&](bed& taken) {
    if (!taken.is_woken_ && chosen(taken)) {
      taken.is_woken_ = true;
      bell_.wake(taken.number_);
    }
  });
}

} // namespace missive
