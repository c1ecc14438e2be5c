#include "runtime/protocols/outbox.hpp"

#include "base/settings.hpp"
#include "runtime/diagnostics/message_check.hpp"
#include "runtime/protocols/shared_copy.hpp"
#include "runtime/protocols/thresholds.hpp"

#include <algorithm>

namespace missive {

namespace {

using phase = request::phase;

constexpr std::size_t line_bytes = 64;

/// How far into a cache line a piece starts, in steps that split no element of a reduction.
/// Copies are faster if that is the same in the channel, and receivers' buffers tend to lie as
/// senders' do. So a message's first piece ends at a line's end, and the others start aligned.
std::size_t skew(const buffer& data, std::size_t offset) noexcept {
  const auto address = reinterpret_cast<std::uintptr_t>(data.base) + offset;
  return data.layout == nullptr ? address % line_bytes & ~(combiner::largest_element - 1) : 0;
}

} // namespace

outbox::outbox(link_home& home, channel& wire, std::size_t credit) noexcept
    : wire_(wire), credit_(credit),
      whole_limit_(std::min({thresholds::whole, wire.max_payload, home.eager_limit}) + 1),
      is_checking_(process_settings().check != 0), home_(home) {
  if (is_checking_)
    whole_limit_ = 0;
  if (!home.inbound.is_guarded())
    quick_limit_ = whole_limit_;
}

void outbox::start(request& send) {
  if (home_.inbound.is_guarded() && refuses(send)) [[unlikely]]
    return;
  send.route = this;
  send.cancel_wanted = false;
  send.direct_copy_failed = false;
  send.moved = 0;
  backlog_.push(send);
  push();
}

void outbox::cancel(request& send) {
  if (send.stage == phase::queued) {
    backlog_.remove(send);
    signed_ = nullptr;
    send.cancelled = send.outcome == errc::ok;
    send.finish();
  } else if (!std::exchange(send.cancel_wanted, true) && send.stage == phase::awaiting_match) {
    post(frame_kind::retract, to_header(send.label), send.token);
  }
}

void outbox::post(frame_kind kind, frame_header header, std::uint32_t token) {
  const step next{header, token, kind};
  if (steps_.empty() && write_step(next))
    return;
  steps_.push_back(next);
  push();
}

std::byte* outbox::park(frame_header header, std::size_t size) {
  parked_.push_back({header, std::vector<std::byte>(size)});
  parked_bytes_.store(parked_bytes() + sizeof(parked_frame) + size, std::memory_order_relaxed);
  return parked_.back().payload.data();
}

/// Returns whether none is left.
bool outbox::write_parked() noexcept {
  for (; !parked_.empty(); parked_.pop_front()) {
    const auto& [header, payload] = parked_.front();
    if (!wire_.try_send(static_cast<std::uint8_t>(frame_kind::window), header, payload.data(),
                        payload.size()))
      return false;
    has_written_ = true;
    parked_bytes_.store(parked_bytes() - sizeof(parked_frame) - payload.size(),
                        std::memory_order_relaxed);
  }
  return true;
}

/// Writes what it can, and leaves the rest to the progress loop.
void outbox::push() {
  if (flush())
    return;
  if (is_lost_)
    return lose();
  if (!std::exchange(is_stalled_, true)) {
    home_.stalled.push_back(this);
    home_.is_stalled.store(true, std::memory_order_relaxed);
  }
  // Either rank may be about to compute for a long time.
  wire_.nudge();
  home_.bell.nudge(home_.index);
}

bool outbox::resume() {
  has_written_ = false;
  is_stalled_ = !flush();
  if (is_stalled_ && has_written_)
    wire_.nudge();
  return has_written_;
}

/// Returns whether nothing is left waiting.
bool outbox::flush() {
  if (!parked_.empty() && !write_parked()) [[unlikely]]
    return false;
  for (;;) {
    // Steps go first, so a retraction is never overtaken by a message that reuses its token.
    if (!steps_.empty()) {
      steps_.erase(steps_.begin(), std::ranges::find_if_not(
                                       steps_, [&](const step& next) { return write_step(next); }));
      if (!steps_.empty())
        return false;
    }
    if (backlog_.empty())
      break;
    if (!write_message(backlog_.front()))
      return false;
    settle(backlog_.pop());
  }
  while (!granted_.empty()) {
    if (!write_pieces(granted_.front(), frame_kind::granted_piece))
      return false;
    granted_.pop().finish();
  }
  return true;
}

void outbox::commit(frame_kind kind, std::size_t size, frame_header header) noexcept {
  wire_.commit(static_cast<std::uint8_t>(kind), size, header);
  has_written_ = true;
}

bool outbox::write_step(const step& next) noexcept {
  const std::uint32_t token = next.token;
  if (!wire_.try_send(static_cast<std::uint8_t>(next.kind), next.header,
                      reinterpret_cast<const std::byte*>(&token), sizeof token))
    return false;
  has_written_ = true;
  if (next.kind == frame_kind::grant || next.kind == frame_kind::divert ||
      next.kind == frame_kind::retract)
    wire_.nudge();
  return true;
}

/// Returns whether the message has no more to write unasked.
bool outbox::write_message(request& send) {
  if (send.stage == phase::queued) {
    if (send.mode == send_mode::standard && fits_one_frame(send.data.bytes)) {
      if (!write_whole(send.label, send.data))
        return false;
      has_written_ = true;
      send.stage = phase::committed;
    } else if (!write_announcement(send)) {
      return false;
    }
  }
  if (send.stage == phase::sending_eagerly) {
    if (!write_pieces(send, frame_kind::eager_piece))
      return false;
    send.stage = send.mode == send_mode::synchronous ? phase::awaiting_match : phase::committed;
  }
  return true;
}

/// For a message that has left the backlog.
void outbox::settle(request& send) {
  if (send.stage == phase::committed)
    send.finish();
  else if (send.cancel_wanted)
    steps_.push_back({to_header(send.label), send.token, frame_kind::retract});
}

bool outbox::write_signature(const request& send) noexcept {
  if (signed_ == &send)
    return true;
  const diagnostics::signature elements = diagnostics::signature_of(send);
  if (!wire_.try_send(static_cast<std::uint8_t>(frame_kind::signature), {},
                      reinterpret_cast<const std::byte*>(&elements), sizeof elements))
    return false;
  has_written_ = true;
  signed_ = &send;
  return true;
}

bool outbox::write_announcement(request& send) {
  if (is_checking_ && !write_signature(send)) [[unlikely]]
    return false;
  const std::size_t bytes = send.data.bytes;
  offer terms{};
  terms.bytes = bytes;
  if (send.mode >= send_mode::pushed) [[unlikely]] {
    terms.wants_answer = send.mode == send_mode::pulled;
    terms.token = send.token;
  } else {
    terms.is_eager = bytes <= home_.eager_limit && credit_cost(bytes) <= credit_;
    terms.wants_answer = !terms.is_eager || send.mode == send_mode::synchronous;
    terms.is_exposed =
        !terms.is_eager && send.data.layout == nullptr && bytes >= thresholds::direct_copy;
  }
  // The data gets lines of its own, unless the whole frame fits in one.
  const bool is_short = sizeof terms + bytes <= 40 || wire_.max_payload < 2 * line_bytes;
  terms.data_offset =
      send.mode >= send_mode::pushed
          ? offer::on_device
          : static_cast<std::uint8_t>(is_short ? sizeof terms : line_bytes + skew(send.data, 0));

  const bool loan_follows = terms.is_eager && lends(send.data);
  const std::size_t size =
      terms.is_eager
          ? std::min(terms.data_offset + (loan_follows ? 0 : bytes), piece_size(send.data))
          : sizeof terms + (terms.is_exposed ? sizeof(remote_memory) : 0);
  std::byte* const payload = wire_.reserve(size);
  if (payload == nullptr)
    return false;
  if (terms.wants_answer)
    terms.token = send.token = awaiting_answer_.add(send);
  std::memcpy(payload, &terms, sizeof terms);
  if (terms.is_exposed) {
    const remote_memory memory = wire_.pin(send.token, send.data.base, bytes);
    std::memcpy(payload + sizeof terms, &memory, sizeof memory);
  }
  if (terms.is_eager) {
    send.moved = size - terms.data_offset;
    write_data(send.data, 0, payload + terms.data_offset, send.moved);
  }
  if (loan_follows)
    wire_.expect_loan();
  commit(frame_kind::announce, size, to_header(send.label));

  if (terms.wants_answer)
    wire_.nudge();
  if (terms.is_eager)
    credit_ -= credit_cost(bytes);
  else
    beyond_credit_ += credit_cost(bytes);
  signed_ = nullptr;
  send.stage = terms.is_eager       ? phase::sending_eagerly
               : terms.wants_answer ? phase::awaiting_match
                                    : phase::committed;
  return true;
}

std::size_t outbox::piece_size(const buffer& data) const noexcept {
  return std::min(thresholds::piece(data.bytes, data.layout != nullptr), wire_.max_payload);
}

bool outbox::lends(const buffer& data) const noexcept {
  return wire_.takes_loans && data.layout == nullptr && data.bytes > thresholds::whole;
}

bool outbox::lend_pieces(request& send, frame_kind kind) noexcept {
  while (send.moved < send.data.bytes) {
    const std::size_t size = std::min(thresholds::loan, send.data.bytes - send.moved);
    if (!wire_.lend(static_cast<std::uint8_t>(kind), send.data.base + send.moved, size))
      return false;
    has_written_ = true;
    send.moved += size;
  }
  return !wire_.is_borrowing;
}

bool outbox::write_pieces(request& send, frame_kind kind) noexcept {
  if (lends(send.data))
    return lend_pieces(send, kind);
  const std::size_t piece = piece_size(send.data);
  while (send.moved < send.data.bytes) {
    const std::size_t size =
        std::min(piece - skew(send.data, send.moved), send.data.bytes - send.moved);
    std::byte* const payload = wire_.reserve(size);
    if (payload == nullptr)
      return false;
    write_data(send.data, send.moved, payload, size);
    commit(kind, size, {});
    send.moved += size;
  }
  return true;
}

/// The send that a peer's answer names, which must be in no queue.
request& outbox::answered(std::uint32_t token) {
  request& send = awaiting_answer_.at(token);
  // The answer can overtake the news that the channel is done with a loan.
  if (send.stage == phase::sending_eagerly && send.moved == send.data.bytes &&
      !wire_.is_borrowing) {
    send.stage = phase::awaiting_match;
    backlog_.remove(send);
  }
  if (send.stage == phase::sending_eagerly)
    fail_malformed_frame();
  return send;
}

request& outbox::take_answered(std::uint32_t token) {
  wire_.withdraw(token);
  return awaiting_answer_.take(token);
}

void outbox::on_credit(std::size_t bytes) {
  if (bytes > full_credit_ - credit_)
    fail_malformed_frame();
  credit_ += bytes;
  beyond_credit_ += bytes;
}

void outbox::on_grant(std::uint32_t token, std::size_t bytes) {
  if (answered(token).moved != 0)
    fail_malformed_frame();
  request& send = take_answered(token);
  send.stage = phase::committed;
  send.data.bytes = std::min(bytes, send.data.bytes);
  granted_.push(send);
  push();
}

void outbox::on_invite(std::uint32_t token, std::uint32_t ticket, std::size_t bytes,
                       const remote_memory& target) {
  request& send = answered(token);
  if (wire_.outgoing_word == nullptr || send.data.layout != nullptr)
    fail_malformed_frame();
  send.stage = phase::committed;
  if (wire_.reaches(target) == reach::none)
    return;
  const auto own = shared_copy(*wire_.outgoing_word, ticket, std::min(bytes, send.data.bytes))
                       .work(shared_copy::side::sender, [&](std::size_t offset, std::size_t size) {
                         return wire_.put(send.data.base + offset, target, offset, size);
                       });
  send.direct_copy_failed = own.failed;
  if (own.took_part)
    post(frame_kind::helped, {own.failed, 0});
  if (own.failed)
    wire_.nudge();
}

request& outbox::on_divert(std::uint32_t token) {
  if (answered(token).moved != 0)
    fail_malformed_frame();
  request& send = take_answered(token);
  send.stage = phase::committed;
  return send;
}

void outbox::on_finish(std::uint32_t token) {
  // The receiver says this when its own part is done. If ours failed, a grant follows.
  if (!answered(token).direct_copy_failed)
    take_answered(token).finish();
}

void outbox::on_retracted(std::uint32_t token) {
  if (!answered(token).cancel_wanted)
    fail_malformed_frame();
  request& send = take_answered(token);
  send.cancelled = send.outcome == errc::ok;
  send.finish();
}

} // namespace missive
