#pragma once

#include "base/error.hpp"
#include "runtime/collectives/exchange.hpp"
#include "runtime/collectives/task.hpp"

#include <algorithm>
#include <deque>

namespace missive::files {

/// Messages that a collective waits for apart from its others. Both ends skip an empty one.
class message_set final : public condition {
public:
  explicit message_set(collectives::exchange& self) : self_(self) {}
  message_set(const message_set&) = delete;
  message_set& operator=(const message_set&) = delete;
  ~message_set() {
    // Their buffers are going too, and the other ranks would wait for ever.
    if (!holds())
      die("a collective file access ran out of memory");
  }

  void send(int rank, int tag, const void* data, std::size_t bytes) {
    const recipient to = self_.team().to(rank, tag);
    if (bytes != 0 && !try_send(to, make_buffer(data, bytes)))
      start_send(add(), to, make_buffer(data, bytes));
  }

  void receive(int rank, int tag, void* data, std::size_t bytes) {
    if (bytes != 0)
      start_receive(add(), self_.team().from(rank, tag), make_buffer(data, bytes));
  }

  /// A failure becomes the collective's outcome.
  collectives::task settle() {
    co_await self_.until(*this);
    for (const request& finished : promises_) {
      self_.note(finished.outcome);
      is_sound_ &= finished.outcome == errc::ok;
    }
    promises_.clear();
  }

  /// Whether all messages so far have arrived.
  [[nodiscard]] bool is_sound() const noexcept { return is_sound_; }

  [[nodiscard]] bool holds() const noexcept override {
    return std::ranges::all_of(promises_, &request::is_done);
  }

private:
  request& add() {
    request& added = promises_.emplace_back();
    added.done.store(false, std::memory_order_relaxed);
    return added;
  }

  collectives::exchange& self_;
  std::deque<request> promises_;
  bool is_sound_ = true;
};

} // namespace missive::files
