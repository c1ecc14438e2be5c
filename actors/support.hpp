#pragma once

#include "base/error.hpp"
#include "base/fence.hpp"

#include <caf/error.hpp>
#include <caf/fwd.hpp>

#include <sched.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <typeinfo>

namespace missive::actors {

/// For short sections on a message's way. Unlike a mutex it unlocks with a plain store, which
/// doesn't wait for the cache line that the section just wrote to a peer.
class spin_lock {
public:
  [[nodiscard]] bool try_lock() noexcept {
    return !locked_.load(std::memory_order_relaxed) &&
           !locked_.exchange(true, std::memory_order_acquire);
  }
  void lock() noexcept {
    for (unsigned tries = 0; !try_lock(); ++tries)
      tries < 64 ? cpu_relax() : void(::sched_yield());
  }
  void unlock() noexcept { locked_.store(false, std::memory_order_release); }

private:
  std::atomic<bool> locked_{false};
};

/// A number that one thread at a time adds to, and any may read.
class tally {
public:
  void add(std::uint64_t amount = 1) noexcept {
    value_.store(value_.load(std::memory_order_relaxed) + amount, std::memory_order_release);
  }
  [[nodiscard]] std::uint64_t read() const noexcept {
    return value_.load(std::memory_order_acquire);
  }

private:
  std::atomic<std::uint64_t> value_{0};
};

/// Counts records, turns of actors, delayed messages, collectives and GPU work. Each counts as
/// finished only after all the work that it causes counts as created.
struct work_count {
  std::uint64_t created = 0;
  std::uint64_t finished = 0;

  friend bool operator==(const work_count&, const work_count&) = default;
};

[[nodiscard]] caf::error error_with_text(caf::sec code, std::string text);

template <class... Args>
[[nodiscard, gnu::cold]] caf::error failure(caf::sec code, fmt::format_string<Args...> pattern,
                                            Args&&... arguments) {
  return error_with_text(code, format_erased(pattern, fmt::make_format_args(arguments...)));
}

/// The type as its source spells it.
[[nodiscard]] std::string name_of(const std::type_info& type);

/// Whether an actor, or the actor behind a proxy, is known to have ended.
[[nodiscard]] bool has_ended(const caf::abstract_actor& actor) noexcept;

void keep_until_exit(std::shared_ptr<void> object);

/// For memory that a request of the runtime may still use when its owner goes.
template <class T>
void leave_to_runtime(T object) {
  keep_until_exit(std::make_shared<T>(std::move(object)));
}

} // namespace missive::actors
