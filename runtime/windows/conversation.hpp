#pragma once

#include "runtime/progress/shard.hpp"
#include "runtime/windows/memory.hpp"
#include "runtime/windows/orders.hpp"

#include <deque>
#include <list>

namespace missive::windows {

/// A failure, and the offset of the access that had it.
struct fault {
  errc code = errc::ok;
  std::uint64_t offset = 0;
};

/// What this rank and one other have to do with each other in one window. Only the owner of the
/// shard may touch it, but any thread may read the atomics.
struct conversation {
  /// An order of ours that isn't over.
  struct awaited {
    /// The answer fills bytes [moved, end) of it.
    buffer result;
    std::size_t moved;
    std::size_t end;
    /// Keeps the layout of `result`.
    datatype_ref layout;
    /// Finished with it, if there is one.
    request* promise;
    /// What it adds to `load`.
    std::uint32_t weight;
    bool has_messages;
  };

  /// An order of theirs that must wait its turn.
  struct deferred {
    frame_header header;
    std::vector<std::byte> payload;
  };

  conversation(outbox& way, int partner, std::uint32_t window) noexcept
      : out(way), rank(partner), number(window) {}

  void send(frame_header header) {
    out.send_to_window(header, 0, [](std::byte*) {});
  }

  outbox& out;
  const int rank;
  /// Their number for the window.
  const std::uint32_t number;

  // This rank as the origin. Orders that want an answer are counted, and a count is a ticket.
  std::uint64_t asked = 0;
  std::uint64_t answered = 0;
  std::atomic<std::uint64_t> retired = 0;
  /// The ticket of the last order that needs the program's buffers.
  std::uint64_t last_borrowing = 0;
  /// The orders after `retired`.
  std::deque<awaited> awaiting;
  std::size_t load = 0;
  /// Orders have left since the last that wants an answer.
  bool has_unconfirmed = false;
  bool is_listed = false;
  /// Nobody gets their lock any more, since its exclusive holder has died.
  bool denies_locks = false;
  /// What is left of a spell of kernel copies, and the length of the last spell.
  std::size_t kernel_turns = 0;
  std::size_t kernel_spell = 0;
  /// Their posts that no start has used.
  std::atomic<int> posts = 0;

  // This rank as the target.
  std::list<deferred> backlog;
  /// For the next answer.
  fault unreported;
  /// Their lock on this rank's part, unless locks are in shared memory.
  hold held = hold::none;
};

/// A window's conversations, which begin on first use. Only the owner of the shard may call it.
class conversations {
public:
  conversations(const communicator& members, shard& place, window_memory& parts) noexcept
      : team(members), home(place), memory(parts) {}

  [[nodiscard]] conversation* find(int rank) const noexcept {
    return static_cast<std::size_t>(rank) < all_.size() ? all_[rank].get() : nullptr;
  }

  [[nodiscard]] conversation& with(int rank) {
    conversation* const known = find(rank);
    return known != nullptr ? *known : begin(rank);
  }

  [[nodiscard]] conversation& with_peer(peer_id peer) {
    if (last_ == nullptr || peer != last_peer_) [[unlikely]]
      look_up(peer);
    return *last_;
  }

  const communicator& team;
  shard& home;
  window_memory& memory;

private:
  conversation& begin(int rank);
  void look_up(peer_id peer);

  std::vector<std::unique_ptr<conversation>> all_;
  conversation* last_ = nullptr;
  peer_id last_peer_ = 0;
};

} // namespace missive::windows
