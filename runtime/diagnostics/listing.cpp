#include "runtime/diagnostics/listing.hpp"

#include <sched.h>

#include <atomic>
#include <mutex>
#include <utility>

namespace missive::diagnostics {
namespace {

/// Half the locked instructions of a mutex, and it is nearly always held for a few stores.
class spin_lock {
public:
  void lock() noexcept {
    while (is_taken_.exchange(true, std::memory_order_acquire))
      ::sched_yield();
  }
  void unlock() noexcept { is_taken_.store(false, std::memory_order_release); }

private:
  std::atomic<bool> is_taken_ = false;
};

constinit spin_lock list_lock;
constinit listing* newest = nullptr;

} // namespace

listing::listing(communicator& listed) noexcept : listed_(listed) {
  const std::scoped_lock lock(list_lock);
  // NOLINTNEXTLINE(cppcoreguidelines-prefer-member-initializer): it needs the lock.
  older_ = std::exchange(newest, this);
  if (older_ != nullptr)
    older_->newer_ = this;
}

listing::~listing() {
  const std::scoped_lock lock(list_lock);
  (newer_ != nullptr ? newer_->older_ : newest) = older_;
  if (older_ != nullptr)
    older_->newer_ = newer_;
}

void listing::set_name(std::string_view name) {
  auto fresh = std::make_unique<std::string>(name);
  const std::scoped_lock lock(list_lock);
  name_.swap(fresh);
}

void listing::for_each(function_ref<void(communicator&, std::string_view)> visit) {
  const std::scoped_lock lock(list_lock);
  for (const listing* entry = newest; entry != nullptr; entry = entry->older_)
    visit(entry->listed_, entry->name_ ? std::string_view(*entry->name_) : "");
}

} // namespace missive::diagnostics
