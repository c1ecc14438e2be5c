#pragma once

#include "runtime/collectives/collectives.hpp"
#include "runtime/startup/notices.hpp"

namespace missive::survival {

/// A collective that neither deaths nor a revocation disturb: all members that live get one result.
/// They make a communicator's agreements in one order. It must not be destroyed while pending.
class agreement {
public:
  /// Of an intercommunicator, each group gets the low 32 of the other's bits. Without an arbiter
  /// nobody can die, and only the bits are combined.
  agreement(communicator& team, ballot own);
  agreement(const agreement&) = delete;
  agreement& operator=(const agreement&) = delete;
  ~agreement() = default;

  [[nodiscard]] const request& promise() const noexcept {
    return messages_ ? messages_->promise() : promise_;
  }
  /// Returns this.
  const agreement& wait() const;

  // Once it is done.

  [[nodiscard]] const ballot& result() const noexcept { return result_; }
  /// The members that had died by then, in order. Their votes don't count.
  [[nodiscard]] const std::vector<peer_id>& dead() const noexcept { return dead_; }
  /// A communicator of the others. One call at most.
  [[nodiscard]] ref<communicator> survivors() const;

  /// For the thread that hears the arbiter.
  static void decide(std::uint64_t key, ballot result);

private:
  /// How far up the bits of this rank's group lie in what the arbiter combines.
  [[nodiscard]] unsigned own_shift() const noexcept;

  ref<communicator> team_;
  std::uint64_t key_;
  std::uint64_t own_bits_;
  ballot result_;
  std::vector<peer_id> dead_;
  request promise_;
  /// Without an arbiter.
  collectives::operation_ptr messages_;
};

} // namespace missive::survival
