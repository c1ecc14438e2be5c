#include "runtime/protocols/link.hpp"

#include "base/settings.hpp"
#include "runtime/diagnostics/message_check.hpp"
#include "runtime/protocols/diversion.hpp"
#include "runtime/protocols/shared_copy.hpp"
#include "runtime/protocols/thresholds.hpp"
#include "runtime/recording/hooks.hpp"
#include "runtime/survival/consequences.hpp"
#include "runtime/survival/losses.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace missive {
namespace {

inline void accept(request& receive, std::size_t bytes) noexcept {
  if (recording::is_on())
    recording::note_match(receive.label, bytes);
  receive.stage = request::phase::committed;
  receive.bytes = bytes;
  if (bytes > receive.data.bytes) [[unlikely]] {
    receive.bytes = receive.data.bytes;
    receive.outcome = errc::truncated;
  }
}

/// Puts a piece of the message in its place, and drops what lies beyond the receive's buffer.
inline void store(request& receive, std::size_t offset, const std::byte* piece,
                  std::size_t size) noexcept {
  if (offset >= receive.bytes)
    return;
  size = std::min(size, receive.bytes - offset);
  if (receive.combine == nullptr) [[likely]]
    read_data(receive.data, offset, piece, size);
  else if (receive.combine->proxy == nullptr)
    combine_data(*receive.combine, receive.data, offset, piece, size);
  else
    receive.combine->proxy->land(piece, size);
}

bool is_plain_copy(const request& receive) noexcept {
  return receive.data.layout == nullptr && receive.combine == nullptr;
}

/// The part of the buffer that bytes of the message from `offset` on can be put in as they are.
std::span<std::byte> rest_of(const request* receive, std::size_t offset) noexcept {
  if (receive == nullptr || !is_plain_copy(*receive) || offset >= receive->bytes)
    return {};
  return {receive->data.base + offset, receive->bytes - offset};
}

offer read_offer(const std::byte* payload, std::size_t size) {
  const auto bytes = read_as<std::array<std::uint8_t, sizeof(offer)>>(payload, size);
  if ((bytes[offsetof(offer, is_eager)] | bytes[offsetof(offer, wants_answer)] |
       bytes[offsetof(offer, is_exposed)]) > 1)
    fail_malformed_frame();
  const auto terms = std::bit_cast<offer>(bytes);
  const bool is_sound =
      terms.is_eager
          ? !terms.is_exposed && terms.bytes <= highest_eager_limit && terms.data_offset <= size &&
                terms.data_offset % combiner::largest_element == 0
          : (terms.wants_answer || (terms.is_diverted() && terms.bytes <= highest_eager_limit)) &&
                (!terms.is_exposed || size >= sizeof terms + sizeof(remote_memory));
  if (!is_sound)
    fail_malformed_frame();
  return terms;
}

} // namespace

link::link(link_home& home, peer_id peer, channel& wire) noexcept
    : out_(home, wire, home.credit_with(peer)), home_(home), most_owed_(home.credit_with(peer) / 4),
      wire_(wire), peer_(peer) {
  wire.sink = this;
  if (home.inbound.is_guarded() && survival::has_died(peer)) [[unlikely]]
    lose();
}

link::~link() = default;

[[gnu::noinline]] void link::return_credit() {
  beyond_owed_ += owed_;
  out_.post(frame_kind::credit, {std::exchange(owed_, 0), 0});
}

inline void link::repay(std::size_t bytes) {
  owed_ += credit_cost(bytes);
  if (owed_ > most_owed_) [[unlikely]]
    return_credit();
}

inline bool link::receive_whole(request& receive, const std::byte* payload, std::size_t size) {
  accept(receive, size);
  store(receive, 0, payload, size);
  receive.finish();
  repay(size);
  // With no receive left, later messages are cheaper to leave in the channel than to hold.
  return home_.inbound.has_receives();
}

inline void link::hold(arrival& message) noexcept {
  home_.inbound.hold(message);
  held_bytes_ += message.terms.is_eager ? message.terms.bytes : 0;
  wire_.is_ahead = held_bytes_ > thresholds::ahead + further_lead_;
}

inline void link::note_taken(const arrival& message) noexcept {
  held_bytes_ -= message.terms.is_eager ? message.terms.bytes : 0;
  further_lead_ = 0;
  polls_put_off_ = 0;
  wire_.is_ahead = held_bytes_ > thresholds::ahead;
}

// A rank that waits for a slow peer would otherwise copy all that the fast ones can send. But what
// it waits for may lie further back in this channel, so the peer's lead doubles now and then.
bool link::can_wait() noexcept {
  if (home_.is_choosy && ++polls_put_off_ == 0) {
    further_lead_ = 2 * held_bytes_;
    wire_.is_ahead = false;
  }
  return home_.is_choosy && wire_.is_ahead;
}

bool link::on_frame(std::uint8_t kind, frame_header header, const std::byte* payload,
                    std::size_t size) {
  if (static_cast<frame_kind>(kind) != frame_kind::whole)
    return on_other_frame(kind, header, payload, size);
  const envelope label = to_envelope(header);
  request* const next = home_.inbound.take_next_receive(label);
  return next != nullptr ? receive_whole(*next, payload, size) : on_whole(label, payload, size);
}

[[gnu::noinline]] bool link::on_whole(envelope label, const std::byte* payload, std::size_t size) {
  if (out_.is_lost()) [[unlikely]]
    return true;
  if (request* const receive = home_.inbound.take_receive(label)) {
    receive->label = label;
    return receive_whole(*receive, payload, size);
  }
  arrival& message = arrival::make(label, *this, {size, 0, true, false, false, 0}, size);
  copy_bytes(message.body(), payload, size);
  hold(message);
  return !(wire_.is_ahead && home_.is_choosy);
}

[[gnu::noinline]] bool link::on_other_frame(std::uint8_t kind, frame_header header,
                                            const std::byte* payload, std::size_t size) {
  if (out_.is_lost()) [[unlikely]]
    return true;
  const bool was_receiving = is_receiving();
  dispatch(static_cast<frame_kind>(kind), header, payload, size);
  return (!was_receiving || is_receiving()) && !(wire_.is_ahead && home_.is_choosy);
}

std::span<std::byte> link::landing(std::uint8_t kind) {
  if (static_cast<frame_kind>(kind) == frame_kind::eager_piece)
    return rest_of(eager_.receive, eager_.moved);
  if (static_cast<frame_kind>(kind) == frame_kind::granted_piece && !granted_.empty())
    return rest_of(&granted_.front(), granted_.front().moved);
  return {};
}

void link::dispatch(frame_kind kind, frame_header header, const std::byte* payload,
                    std::size_t size) {
  const auto token = static_cast<std::uint32_t>(header.first);
  switch (kind) {
  case frame_kind::announce:
    return on_announce(to_envelope(header), payload, size);
  case frame_kind::eager_piece:
    return on_eager_piece(payload, size);
  case frame_kind::granted_piece:
    return on_granted_piece(payload, size);
  case frame_kind::grant:
    return out_.on_grant(token, header.second);
  case frame_kind::finish:
    return out_.on_finish(token);
  case frame_kind::invite:
    return out_.on_invite(token, static_cast<std::uint32_t>(header.first >> 32), header.second,
                          read_as<remote_memory>(payload, size));
  case frame_kind::helped:
    return on_helped(header.first != 0);
  case frame_kind::retract:
    return on_retract(to_envelope(header), read_as<std::uint32_t>(payload, size));
  case frame_kind::retracted:
    return out_.on_retracted(token);
  case frame_kind::divert:
    return take_over_send(home_.actor, out_.on_divert(token), peer_,
                          static_cast<std::uint32_t>(header.second));
  case frame_kind::signature:
    if (!check_)
      check_ = std::make_unique<diagnostics::message_check>(peer_);
    return check_->expect(read_as<diagnostics::signature>(payload, size));
  case frame_kind::window:
    if (!home_.windows)
      fail_malformed_frame();
    return home_.windows->on_frame(peer_, header, payload, size);
  case frame_kind::revoke:
    return survival::revoke_soon(home_.actor, header.first);
  case frame_kind::credit:
    return out_.on_credit(header.first);
  default:
    fail_malformed_frame();
  }
}

void link::on_announce(envelope label, const std::byte* payload, std::size_t size) {
  const offer terms = read_offer(payload, size);
  if (eager_.moved != eager_.terms.bytes)
    fail_malformed_frame();
  const std::byte* const memory = payload + sizeof terms;
  request* const receive = home_.inbound.take_receive(label);
  arrival* held = nullptr;
  if (receive != nullptr) {
    receive->label = label;
    accept(*receive, terms.bytes);
  } else {
    const std::size_t memory_bytes = terms.is_exposed ? sizeof(remote_memory) : 0;
    held = &arrival::make(label, *this, terms, terms.is_eager ? terms.bytes : memory_bytes);
    std::memcpy(held->body(), memory, memory_bytes);
    hold(*held);
  }
  if (check_) [[unlikely]]
    held != nullptr ? check_->hold(*held) : check_->verify(*receive);
  if (terms.is_eager) {
    eager_ = {terms, 0, receive, held};
    on_eager_piece(payload + terms.data_offset, size - terms.data_offset);
  } else if (receive != nullptr) {
    fetch(*receive, terms, memory);
  }
}

void link::receive_held(request& receive, arrival::owner message) {
  const offer& terms = message->terms;
  note_taken(*message);
  receive.label = message->label;
  accept(receive, terms.bytes);
  if (check_) [[unlikely]]
    check_->verify_held(*message, receive);
  if (out_.is_lost() && (!terms.is_eager || message.get() == eager_.held)) [[unlikely]] {
    if (terms.is_eager)
      eager_.held = nullptr;
    fail_receive(receive, errc::rank_failed);
  } else if (!terms.is_eager) {
    fetch(receive, terms, message->body());
  } else if (message.get() == eager_.held) {
    store(receive, 0, message->body(), eager_.moved);
    eager_.held = nullptr;
    eager_.receive = &receive;
  } else {
    store(receive, 0, message->body(), terms.bytes);
    finish_eager(receive, terms);
  }
}

void link::on_eager_piece(const std::byte* piece, std::size_t size) {
  if (size > eager_.terms.bytes - eager_.moved)
    fail_malformed_frame();
  if (eager_.held != nullptr)
    std::copy_n(piece, size, eager_.held->body() + eager_.moved);
  else if (eager_.receive != nullptr && piece != rest_of(eager_.receive, eager_.moved).data())
    store(*eager_.receive, eager_.moved, piece, size);
  eager_.moved += size;
  if (eager_.moved == eager_.terms.bytes) {
    eager_.held = nullptr;
    if (request* const receive = std::exchange(eager_.receive, nullptr))
      finish_eager(*receive, eager_.terms);
  }
}

void link::finish_eager(request& receive, const offer& terms) {
  if (terms.wants_answer)
    out_.post(frame_kind::finish, {terms.token, 0});
  repay(terms.bytes);
  receive.finish();
}

void link::on_retract(const envelope& label, std::uint32_t token) {
  if (arrival* const found = home_.inbound.find_offer(label, *this, token)) {
    if (found == eager_.held)
      fail_malformed_frame();
    const arrival::owner message = home_.inbound.take(*found);
    note_taken(*message);
    out_.post(frame_kind::retracted, {token, 0});
    if (message->terms.is_eager)
      repay(message->terms.bytes);
  }
}

/// Gets the data of a matched message that its sender still has.
void link::fetch(request& receive, const offer& terms, const std::byte* memory) {
  receive.token = terms.token;
  beyond_owed_ += credit_cost(terms.bytes);
  if (terms.is_diverted() || (receive.combine != nullptr && receive.combine->proxy != nullptr)) {
    divert(receive, terms);
    return;
  }
  if (receive.bytes == 0) {
    out_.post(frame_kind::finish, {terms.token, 0});
    receive.finish();
    return;
  }
  switch (terms.is_exposed ? choose_reach(receive, read_as<remote_memory>(memory)) : reach::none) {
  case reach::none:
    return grant(receive);
  case reach::by_device:
    receive.mode = send_mode::standard;
    awaiting_device_.push(receive);
    return wire_.start_get(receive.data.base, read_as<remote_memory>(memory), receive.bytes);
  default:
    return copy_directly(receive, read_as<remote_memory>(memory));
  }
}

void link::divert(request& receive, const offer& terms) {
  const diversion way{peer_, terms.wants_answer ? next_ticket() : terms.token, !terms.wants_answer,
                      terms.is_diverted()};
  if (terms.wants_answer)
    out_.post(frame_kind::divert, {terms.token, way.ticket});
  take_over_receive(home_.actor, receive, way);
}

void link::grant(request& receive) {
  receive.moved = 0;
  granted_.push(receive);
  out_.post(frame_kind::grant, {receive.token, receive.bytes});
}

void link::on_granted_piece(const std::byte* piece, std::size_t size) {
  if (granted_.empty() || size > granted_.front().bytes - granted_.front().moved)
    fail_malformed_frame();
  request& receive = granted_.front();
  if (piece != rest_of(&receive, receive.moved).data()) {
    if (receive.bytes >= thresholds::uncached && is_plain_copy(receive))
      copy_past_cache(receive.data.base + receive.moved, piece, size);
    else
      store(receive, receive.moved, piece, size);
  }
  receive.moved += size;
  if (receive.moved >= receive.bytes)
    granted_.pop().finish();
}

/// How to copy directly, or `none` if the channel is better.
reach link::choose_reach(const request& receive, const remote_memory& source) {
  if (!is_plain_copy(receive))
    return reach::none;
  // Two copies through the channel beat the kernel's one, which pins every
  // page first. But they need large pieces.
  const bool channel_suits = wire_.max_payload >= thresholds::roomy_channel;
  const reach way = wire_.reaches(source);
  const bool is_slow = way == reach::through_kernel ||
                       (way == reach::mapped && receive.bytes < thresholds::mapped_copy);
  return channel_suits && is_slow ? reach::none : way;
}

void link::start_read(request& copy, const remote_memory& source) {
  copy.mode = send_mode::pulled;
  awaiting_device_.push(copy);
  wire_.start_get(copy.data.base, source, copy.data.bytes);
}

void link::on_got(bool failed) {
  if (out_.is_lost())
    return;
  request& receive = awaiting_device_.pop();
  receive.direct_copy_failed = failed;
  if (receive.mode == send_mode::pulled)
    return receive.finish();
  if (failed)
    return grant(receive);
  out_.post(frame_kind::finish, {receive.token, 0});
  receive.finish();
}

void link::copy_directly(request& receive, const remote_memory& source) {
  const auto get = [&](std::size_t offset, std::size_t size) {
    return wire_.get(receive.data.base + offset, source, offset, size);
  };
  bool sender_took_part = false;
  if (wire_.incoming_word != nullptr && receive.bytes >= thresholds::shared_copy) {
    const shared_copy copy(*wire_.incoming_word, ++tickets_, receive.bytes);
    copy.open();
    invite(receive, tickets_);
    receive.direct_copy_failed = copy.work(shared_copy::side::receiver, get).failed;
    sender_took_part = copy.sender_took_part();
  } else {
    receive.direct_copy_failed = !get(0, receive.bytes);
  }
  if (!receive.direct_copy_failed)
    out_.post(frame_kind::finish, {receive.token, 0});
  else
    home_.bell.nudge(home_.index); // The grant may be due while the program computes.
  if (sender_took_part)
    awaiting_help_.push(receive);
  else if (receive.direct_copy_failed)
    grant(receive);
  else
    receive.finish();
}

/// An invitation that can't leave at once would come too late, so it is dropped.
void link::invite(const request& receive, std::uint32_t ticket) {
  const remote_memory target = wire_.expose(receive.data.base, receive.bytes);
  (void)wire_.try_send(static_cast<std::uint8_t>(frame_kind::invite),
                       {std::uint64_t{ticket} << 32 | receive.token, receive.bytes},
                       reinterpret_cast<const std::byte*>(&target), sizeof target);
}

void link::on_helped(bool failed) {
  if (awaiting_help_.empty())
    fail_malformed_frame();
  request& receive = awaiting_help_.pop();
  if (failed || receive.direct_copy_failed)
    grant(receive);
  else
    receive.finish();
}

} // namespace missive
