#pragma once

#include "actors/biased_lock.hpp"
#include "actors/wire/records.hpp"
#include "runtime/mailbox/request.hpp"

#include <array>
#include <map>
#include <vector>

namespace missive::actors {

class engine;
struct direct_call;

/// Receives frames from all ranks, and puts their messages in mailboxes. It runs no handler. Any
/// thread may call it.
class inbound {
public:
  explicit inbound(engine& home);
  ~inbound();

  /// Whether `receive` has something to do. Follows the rules of `condition::holds`.
  [[nodiscard]] bool has_work() const noexcept { return intake_->promise.is_done(); }

  /// Handles some frames, unless another thread is at it, and returns whether there were any.
  /// `first`, if given, may get a message for the caller to handle.
  bool receive(direct_call* first);

  /// Stops receiving, and lets go of all actors. No other thread may call anything any more.
  void close() noexcept;

  /// Direct calls are for their workers to count.
  [[nodiscard]] std::uint64_t records_handled() const noexcept { return handled_.read(); }
  /// Those that dead ranks had sent, and can no longer count.
  [[nodiscard]] std::uint64_t records_of_the_dead() const noexcept { return inherited_.read(); }

private:
  class stream;

  struct intake {
    request promise;
    alignas(64) std::array<std::byte, largest_frame> frame;
  };

  void handle_frame(direct_call* first);
  /// Takes nothing more from `rank`, which has died.
  void cut_off(int rank);

  engine& engine_;
  biased_lock lock_{&engine_};
  std::unique_ptr<intake> intake_;
  /// The receive is done and its frame is handled. It is posted again only after the handler,
  /// which so answers sooner.
  bool is_spent_ = true;
  std::vector<std::unique_ptr<stream>> streams_;
  /// The stream that the last direct call came from, until it has prepared for the next.
  stream* caller_ = nullptr;
  tally handled_;
  tally inherited_;
  /// By rank. Messages that are still in mailboxes point into them.
  std::map<int, std::unique_ptr<stream>> cut_off_;
};

} // namespace missive::actors
