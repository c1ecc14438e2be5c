#pragma once

#include "base/intrusive_queue.hpp"
#include "runtime/protocols/frame_data.hpp"
#include "runtime/protocols/frames.hpp"
#include "runtime/protocols/link_home.hpp"
#include "runtime/protocols/token_table.hpp"

#include <atomic>
#include <list>
#include <vector>

namespace missive {

/// All that a shard sends to one peer. Messages leave in the order in which they were started;
/// what finds the channel full waits here. Only the thread that owns the shard may call it.
class outbox {
public:
  outbox(link_home& home, channel& wire, std::size_t credit) noexcept;

  /// Sends a small message in one frame, if nothing is ahead of it and there is room and credit.
  [[nodiscard]] bool try_send(envelope label, const buffer& data) noexcept {
    return !is_stalled_ && data.bytes < quick_limit_ && credit_cost(data.bytes) <= credit_ &&
           write_whole(label, data);
  }

  /// Whether a message would wait for its receive only because the credit is used up.
  [[nodiscard]] bool lacks_credit(std::size_t bytes) const noexcept {
    return bytes <= home_.eager_limit && credit_cost(bytes) > credit_;
  }

  /// Whether all that it was given has gone into the channel, and needs no answer.
  [[nodiscard]] bool is_idle() const noexcept { return !is_stalled_ && awaiting_answer_.empty(); }

  void start(request& send);
  void cancel(request& send);

  /// The peer has died. Fails all sends, now and later, and drops all else.
  void lose();
  [[nodiscard]] bool is_lost() const noexcept { return is_lost_; }
  /// Goes with guarding the mailbox: from now on each send needs a request, and is checked.
  void guard() noexcept { quick_limit_ = 0; }
  /// Once the mailbox is guarded: fails the unmatched sends that their communicator can't carry.
  void withdraw_futile();

  /// Sends a step of a protocol, ahead of waiting messages.
  void post(frame_kind kind, frame_header header, std::uint32_t token = 0);

  /// Sends a frame of `frame_kind::window` after all earlier ones. `fill` writes its payload, which
  /// is kept here while the channel is full.
  template <class Fill>
  void send_to_window(frame_header header, std::size_t size, const Fill& fill) {
    if (std::byte* const payload = parked_.empty() ? wire_.reserve(size) : nullptr) [[likely]] {
      fill(payload);
      wire_.commit(static_cast<std::uint8_t>(frame_kind::window), size, header);
    } else {
      fill(park(header, size));
      push();
    }
  }
  /// The memory that such frames take. Any thread may ask.
  [[nodiscard]] std::size_t parked_bytes() const noexcept {
    return parked_bytes_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] channel& wire() const noexcept { return wire_; }

  /// Tries again after a stall. Returns whether anything was written.
  bool resume();
  [[nodiscard]] bool is_stalled() const noexcept { return is_stalled_; }

  /// Visits the sends that wait for the peer to match them.
  template <class Visitor>
  void for_each_unanswered(Visitor visit) const {
    awaiting_answer_.for_each_waiting(visit);
  }

  /// The `credit_cost` of all messages so far, most of which the credit has counted anyway.
  [[nodiscard]] std::uint64_t bytes_sent() const noexcept {
    return full_credit_ - credit_ + beyond_credit_;
  }

  void on_grant(std::uint32_t token, std::size_t bytes);
  void on_invite(std::uint32_t token, std::uint32_t ticket, std::size_t bytes,
                 const remote_memory& target);
  [[nodiscard]] request& on_divert(std::uint32_t token);
  void on_finish(std::uint32_t token);
  void on_retracted(std::uint32_t token);
  void on_credit(std::size_t bytes);

private:
  struct step {
    frame_header header;
    std::uint32_t token;
    frame_kind kind;
  };

  struct parked_frame {
    frame_header header;
    std::vector<std::byte> payload;
  };

  [[nodiscard]] bool fits_one_frame(std::size_t bytes) const noexcept {
    return bytes < whole_limit_ && credit_cost(bytes) <= credit_;
  }

  [[nodiscard]] bool write_whole(envelope label, const buffer& data) noexcept {
    constexpr auto kind = static_cast<std::uint8_t>(frame_kind::whole);
    if (data.layout == nullptr) {
      if (!wire_.try_send(kind, to_header(label), data.base, data.bytes)) [[unlikely]]
        return false;
    } else if (std::byte* const payload = wire_.reserve(data.bytes)) {
      write_data(data, 0, payload, data.bytes);
      wire_.commit(kind, data.bytes, to_header(label));
    } else {
      return false;
    }
    credit_ -= credit_cost(data.bytes);
    return true;
  }

  [[nodiscard]] std::byte* park(frame_header header, std::size_t size);
  [[nodiscard]] bool write_parked() noexcept;
  /// Fails `send` if there is no point in starting it.
  [[nodiscard]] bool refuses(request& send) const noexcept;
  void push();
  [[nodiscard]] bool flush();
  [[nodiscard]] bool write_step(const step& next) noexcept;
  [[nodiscard]] bool write_message(request& send);
  [[nodiscard]] bool write_signature(const request& send) noexcept;
  [[nodiscard]] bool write_announcement(request& send);
  [[nodiscard]] std::size_t piece_size(const buffer& data) const noexcept;
  [[nodiscard]] bool write_pieces(request& send, frame_kind kind) noexcept;
  [[nodiscard]] bool lends(const buffer& data) const noexcept;
  [[nodiscard]] bool lend_pieces(request& send, frame_kind kind) noexcept;
  [[nodiscard]] request& answered(std::uint32_t token);
  void commit(frame_kind kind, std::size_t size, frame_header header) noexcept;
  void settle(request& send);
  request& take_answered(std::uint32_t token);

  channel& wire_;
  std::size_t credit_;
  /// Messages below this size go in one frame.
  std::size_t whole_limit_;
  /// The same for those without a request: none once the mailbox is guarded.
  std::size_t quick_limit_ = 0;
  bool is_stalled_ = false;
  bool is_lost_ = false;
  bool has_written_ = false;
  /// Under `MISSIVE_CHECK` each message is announced, after its signature.
  bool is_checking_;

  link_home& home_;
  std::vector<step> steps_;
  /// Messages that aren't announced yet, behind at most one whose eager pieces are on their way.
  intrusive_queue<request> backlog_;
  intrusive_queue<request> granted_;
  token_table awaiting_answer_;
  /// The send whose signature has left, but not yet its announcement.
  const request* signed_ = nullptr;
  /// The cost of the messages that took no credit, or whose credit has come back.
  std::uint64_t beyond_credit_ = 0;
  std::size_t full_credit_ = credit_;
  std::list<parked_frame> parked_;
  std::atomic<std::size_t> parked_bytes_{0};
};

} // namespace missive
