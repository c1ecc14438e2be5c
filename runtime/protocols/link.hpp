#pragma once

#include "base/intrusive_queue.hpp"
#include "runtime/protocols/frames.hpp"
#include "runtime/protocols/link_home.hpp"
#include "runtime/protocols/outbox.hpp"

namespace missive {

namespace diagnostics {
class message_check;
}

/// Ends a receive that is in no queue.
void fail_receive(request& receive, errc obstacle) noexcept;

/// A shard's conversation with one peer: it handles the peer's frames, and carries each message
/// into the receive that matches it. Only the thread that owns the shard may call it.
class link final : public frame_sink {
public:
  link(link_home& home, peer_id peer, channel& wire) noexcept;
  virtual ~link();

  [[nodiscard]] outbox& out() noexcept { return out_; }
  [[nodiscard]] const outbox& out() const noexcept { return out_; }
  [[nodiscard]] peer_id peer() const noexcept { return peer_; }
  /// The `credit_cost` of all messages that receives have taken.
  [[nodiscard]] std::uint64_t bytes_received() const noexcept { return owed_ + beyond_owed_; }
  [[nodiscard]] channel& wire() const noexcept { return wire_; }
  [[nodiscard]] shard& home_shard() const noexcept { return home_.actor; }

  bool on_frame(std::uint8_t kind, frame_header header, const std::byte* payload,
                std::size_t size) override;
  void on_got(bool failed) override;
  [[nodiscard]] std::span<std::byte> landing(std::uint8_t kind) override;

  /// Gives `receive` a message of this peer that the mailbox had held.
  void receive_held(request& receive, arrival::owner message);

  /// Has the device fill the buffer of `copy`, which is no message, from what the peer has pinned.
  /// It finishes with `direct_copy_failed` set or not.
  void start_read(request& copy, const remote_memory& source);

  /// The peer has died. Fails what is under way, and ignores the frames that still come.
  void lose();

private:
  /// The eager message whose pieces are coming in, and where they go: one of the two is set.
  struct eager_stream {
    offer terms{};
    std::size_t moved = 0;
    request* receive = nullptr;
    arrival* held = nullptr;
  };

  [[nodiscard]] bool is_receiving() const noexcept {
    return home_.inbound.has_receives() || eager_.receive != nullptr || !granted_.empty() ||
           !awaiting_help_.empty() || !awaiting_device_.empty();
  }

  [[nodiscard]] bool can_wait() noexcept override;
  bool on_other_frame(std::uint8_t kind, frame_header header, const std::byte* payload,
                      std::size_t size);
  void dispatch(frame_kind kind, frame_header header, const std::byte* payload, std::size_t size);
  bool receive_whole(request& receive, const std::byte* payload, std::size_t size);
  bool on_whole(envelope label, const std::byte* payload, std::size_t size);
  void on_announce(envelope label, const std::byte* payload, std::size_t size);
  void on_eager_piece(const std::byte* piece, std::size_t size);
  void on_granted_piece(const std::byte* piece, std::size_t size);
  void on_helped(bool failed);
  void on_retract(const envelope& label, std::uint32_t token);

  void hold(arrival& message) noexcept;
  void note_taken(const arrival& message) noexcept;
  void finish_eager(request& receive, const offer& terms);
  void repay(std::size_t bytes);
  void return_credit();
  void fetch(request& receive, const offer& terms, const std::byte* memory);
  [[nodiscard]] reach choose_reach(const request& receive, const remote_memory& source);
  void copy_directly(request& receive, const remote_memory& source);
  void invite(const request& receive, std::uint32_t ticket);
  void grant(request& receive);
  void divert(request& receive, const offer& terms);

  outbox out_;
  link_home& home_;
  /// Credit that the peer hasn't been given back yet.
  std::size_t owed_ = 0;
  std::size_t most_owed_;
  channel& wire_;
  eager_stream eager_;
  intrusive_queue<request> granted_;
  intrusive_queue<request> awaiting_help_;
  intrusive_queue<request> awaiting_device_;
  /// The eager data among this peer's unmatched messages.
  std::size_t held_bytes_ = 0;
  std::size_t further_lead_ = 0;
  std::uint8_t polls_put_off_ = 0;
  std::uint32_t tickets_ = 0;
  peer_id peer_;
  /// The cost of the messages that took no credit, or whose credit has gone back.
  std::uint64_t beyond_owed_ = 0;
  /// Null until the peer sends a signature.
  std::unique_ptr<diagnostics::message_check> check_;
};

} // namespace missive
