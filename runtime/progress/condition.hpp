#pragma once

namespace missive {

/// Something that a thread or a continuation waits for.
class condition {
public:
  /// Any thread may ask, also several at once and while owning a shard. So it may only read atomics
  /// and what stays unchanged during the wait, and must not call the runtime.
  [[nodiscard]] virtual bool holds() const noexcept = 0;

  /// Called before a sleep; `holds` is asked once more afterwards. Requests need nothing. A
  /// condition on shared memory asks its writers to `shared_heap::ring` this rank from now on.
  virtual void arm() const noexcept {}

protected:
  ~condition() = default;
};

/// Work that the progress loop carries on with, in whichever thread, once its condition holds.
class continuation : public condition {
public:
  /// Runs outside the ownership of any shard, so it may start sends and receives. It must not wait.
  virtual void resume() noexcept = 0;

  /// If set, only a thread of the program resumes it, unless the program allows any.
  bool runs_user_code = false;
  continuation* next = nullptr;

protected:
  ~continuation() = default;
};

} // namespace missive
