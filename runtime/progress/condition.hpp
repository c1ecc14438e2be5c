#pragma once

namespace missive {

class communicator;
struct envelope;
struct request;

/// What a wait is about, as far as that is known. Reports of hangs use it.
struct wait_subject {
  const request* promise = nullptr;
  /// The messages that a probe accepts.
  const envelope* probed = nullptr;
  /// The communicator of a collective.
  const communicator* team = nullptr;
  /// A GPU ends it, with no rank's help.
  bool is_on_device = false;
};

/// Something that a thread or a continuation waits for.
class condition {
public:
  /// Any thread may ask, also several at once and while owning a shard. So it may only read atomics
  /// and what stays unchanged during the wait, and must not call the runtime.
  [[nodiscard]] virtual bool holds() const noexcept = 0;

  /// Called before a sleep; `holds` is asked once more afterwards. Requests need nothing. A
  /// condition on shared memory asks its writers to `shared_heap::ring` this rank from now on.
  virtual void arm() const noexcept {}

  // These two are under the same rules as `holds`.

  [[nodiscard]] virtual wait_subject subject() const noexcept { return {}; }
  /// Whether several other collectives of this rank have to finish first.
  [[nodiscard]] virtual bool is_far_off() const noexcept { return false; }

protected:
  ~condition() = default;
};

template <class Predicate>
class predicate_condition final : public condition {
public:
  explicit predicate_condition(const Predicate& test) noexcept : test_(test) {}

  [[nodiscard]] bool holds() const noexcept override { return test_(); }

private:
  const Predicate& test_;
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
