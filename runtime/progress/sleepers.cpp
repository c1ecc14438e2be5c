#include "runtime/progress/sleepers.hpp"

#include <unistd.h>

namespace missive {
namespace {

pid_t own_thread() noexcept {
  [[gnu::tls_model("initial-exec")]] static constinit thread_local pid_t known = 0;
  return known != 0 ? known : known = ::gettid();
}

} // namespace

sleepers::bed::bed(sleepers& room, shard_set shards, const condition& goal)
    : room_(room), shards_(shards), goal_(goal), thread_(own_thread()) {
  const std::scoped_lock lock(room.mutex_);
  number_ = room.numbers_++;
  ticket_ = room.bell_.ticket();
  room.beds_.push(*this);
  room.update_listening();
}

sleepers::bed::~bed() {
  std::unique_lock lock(room_.mutex_);
  room_.beds_.remove(*this);
  room_.update_listening();
  lock.unlock();
  if (errand_ != nullptr) [[unlikely]]
    errand_();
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

unsigned sleepers::for_each(function_ref<void(pid_t, bool, const condition&)> visit) {
  const std::scoped_lock lock(mutex_);
  beds_.for_each([&](const bed& taken) {
    visit(taken.thread_, taken.is_asleep_.load(std::memory_order_acquire) && !taken.is_woken_,
          taken.goal_);
  });
  return numbers_;
}

std::size_t sleepers::wake_with_errand(void (*errand)() noexcept) {
  std::size_t count = 0;
  wake_if([&](bed& taken) {
    taken.errand_ = errand;
    ++count;
    return true;
  });
  return count;
}

void sleepers::wake_if(function_ref<bool(bed&)> chosen) {
  const std::scoped_lock lock(mutex_);
  beds_.for_each([&](bed& taken) {
    if (!taken.is_woken_ && chosen(taken)) {
      taken.is_woken_ = true;
      bell_.wake(taken.number_);
    }
  });
}

} // namespace missive
