#pragma once

#include "actors/support.hpp"
#include "runtime/messaging.hpp"

#include <missive/actors/buffer.hpp>

#include <deque>

namespace missive::actors {

class engine;

/// Bytes that the runtime sends or receives, and its request for them.
struct transfer {
  detail::shared_bytes data;
  request promise{};

  [[nodiscard]] missive::buffer memory() const noexcept {
    return make_buffer(data.view().data(), data.view().size());
  }
};

/// Throws if a receive of actor traffic went wrong.
inline void require_success(const request& finished) {
  if (finished.outcome != errc::ok) [[unlikely]]
    fail(finished.outcome, "cannot receive actor traffic from rank {}", finished.label.source);
}

/// Sends that the runtime hasn't finished, which keep their bytes alive. Any thread may call it.
class transfer_queue {
public:
  explicit transfer_queue(engine& home) noexcept : engine_(home) {}
  ~transfer_queue();

  void send(const recipient& to, detail::shared_bytes data);

  /// About the memory that it holds.
  [[nodiscard]] std::size_t cost() const noexcept { return cost_.load(); }

private:
  void watch_oldest();
  void drop_finished();

  engine& engine_;
  spin_lock lock_;
  std::deque<std::unique_ptr<transfer>> unfinished_;
  std::atomic<std::size_t> cost_{0};
};

} // namespace missive::actors
