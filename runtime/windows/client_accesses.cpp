// How an access that can't use a mapping travels.

#include "runtime/protocols/thresholds.hpp"
#include "runtime/windows/client.hpp"
#include "runtime/windows/errand.hpp"
#include "runtime/windows/layout_code.hpp"

#include <algorithm>

namespace missive::windows {
namespace {

/// A kernel copy takes a turn, and one more for each so many bytes.
constexpr std::size_t bytes_a_turn = 16 << 10;

verb verb_of(const access& what) noexcept {
  if (what.kind == access_kind::swap)
    return verb::swap;
  if (what.operand.bytes == 0)
    return verb::read;
  return what.result.bytes == 0 ? verb::update : verb::exchange;
}

/// The most of a run that one order takes. No element is split.
std::size_t piece_size(const access& what, std::size_t bytes, const channel& wire) noexcept {
  const std::size_t most =
      what.operand.bytes == 0
          ? most_in_frames
          : std::min(thresholds::piece(bytes, what.operand.layout != nullptr), wire.max_payload);
  return bytes <= most ? bytes : most - (most % what.how.element_bytes());
}

} // namespace

/// The origin's end of the messages of one order.
class client::transfer final : public errand {
public:
  transfer(client& origin, const access& what, std::vector<std::int64_t> layout)
      : errand(origin.talks_.home), origin_(origin), operand_(what.operand), result_(what.result),
        layout_(std::move(layout)) {}

  /// The order has left, and is the last of `to`. The owner calls this, and then `start` follows.
  void follow(conversation& to, int tag) noexcept {
    to_ = &to;
    entry_ = &to.awaiting.back();
    tag_ = tag;
  }

private:
  device::task run() override {
    const communicator& team = origin_.talks_.team;
    std::array<request, 3> messages;
    std::size_t count = 0;
    if (result_.bytes != 0)
      start_receive(messages[count++], team.from(to_->rank, tag_ + terms::result), result_);
    if (!layout_.empty())
      start_send(messages[count++], team.to(to_->rank, tag_ + terms::layout),
                 make_buffer(layout_.data(), std::span(layout_).size_bytes()));
    if (operand_.bytes != 0)
      start_send(messages[count++], team.to(to_->rank, tag_ + terms::operand), operand_);
    errc outcome = errc::ok;
    for (const request& message : std::span(messages.data(), count)) {
      co_await until(message);
      inherit(message);
      if (outcome == errc::ok)
        outcome = message.outcome;
    }
    home().owner().run([&] { end(outcome); });
  }

  void end(errc outcome) {
    if (outcome != errc::ok && entry_->promise != nullptr) {
      entry_->promise->outcome = outcome;
      entry_->promise->cause = cause();
    } else if (outcome != errc::ok) {
      origin_.note_fault(to_->rank, {outcome}, cause());
    }
    entry_->has_messages = false;
    retire(*to_);
    home().settle();
  }

  client& origin_;
  buffer operand_;
  buffer result_;
  std::vector<std::int64_t> layout_;
  conversation* to_ = nullptr;
  conversation::awaited* entry_ = nullptr;
  int tag_ = 0;
};

void client::submit(const access& what, std::uint64_t offset, request* promise,
                    bool needs_messages) {
  const std::size_t operand = what.operand.bytes;
  const std::size_t result = what.result.bytes;
  const bool is_run = what.target.shape.layout == nullptr && !needs_messages;
  if (what.kind != access_kind::plain) {
    if (is_run && (operand == 0 || result == 0 || operand >= result))
      return send_in_pieces(what, offset, promise);
  } else if (is_run) {
    if (talks_.memory[what.rank].prefers_kernel.load(std::memory_order_relaxed) &&
        copy_through_kernel(what, offset)) {
      if (promise != nullptr)
        promise->finish();
      return;
    }
    if (operand + result <= most_in_frames)
      return send_in_pieces(what, offset, promise);
  }
  send_described(what, offset, promise, needs_messages);
}

bool client::copy_through_kernel(const access& what, std::uint64_t offset) {
  const buffer& own = what.how.writes() ? what.operand : what.result;
  if (own.layout != nullptr)
    return false;
  bool copied = false;
  talks_.home.owner().run([&] {
    conversation& to = talks_.with(what.rank);
    part& theirs = talks_.memory[what.rank];
    channel& wire = to.out.wire();
    const remote_memory memory{reinterpret_cast<std::uint64_t>(theirs.base), {}};
    copied = wire.reaches(memory) == reach::through_kernel &&
             (what.how.writes() ? wire.put(own.base, memory, offset, own.bytes)
                                : wire.get(own.base, memory, offset, own.bytes));
    to.kernel_turns -= std::min(to.kernel_turns, 1 + (own.bytes / bytes_a_turn));
    if (!copied || (to.kernel_turns == 0 && !talks_.team.actor().options().crowded))
      theirs.prefers_kernel.store(false, std::memory_order_relaxed);
  });
  return copied;
}

/// An access with nothing else under way is often flushed next, and this saves that a frame.
bool client::wants_answer(const conversation& to, const access& what) const noexcept {
  return what.result.bytes != 0 || (!to.has_unconfirmed && to.awaiting.empty() &&
                                    expects_flushes_.load(std::memory_order_relaxed));
}

/// Each piece is an order of its own, which the target serves straight from the channel.
void client::send_in_pieces(const access& what, std::uint64_t offset, request* promise) {
  const verb kind = verb_of(what);
  const std::size_t bytes = kind == verb::read ? what.result.bytes : what.operand.bytes;
  const bool has_result = what.result.bytes != 0;
  for (std::size_t start = 0; start < bytes;) {
    conversation* to = nullptr;
    ticket oldest;
    talks_.home.owner().run([&] {
      to = &talks_.with(what.rank);
      const std::size_t size =
          bytes <= 64 ? bytes : std::min(piece_size(what, bytes, to->out.wire()), bytes - start);
      const bool is_last = start + size == bytes;
      const std::size_t result = kind == verb::swap ? what.result.bytes : has_result ? size : 0;
      const bool answered =
          has_result ||
          (is_last && (start != 0 ? expects_flushes_.load() : wants_answer(*to, what)));
      if (answered)
        expect_result(*to, what.result, start, result, is_last ? promise : nullptr);
      else
        note_unconfirmed(*to);
      const frame_header header =
          to_header(label::of(to->number, kind, answered, what.how), offset + start);
      const auto length = static_cast<std::uint32_t>(size);
      const buffer payload =
          kind == verb::read ? make_buffer(&length, sizeof length) : what.operand;
      const std::size_t payload_size = kind == verb::read ? sizeof length : size;
      to->out.send_to_window(header, payload_size, [&](std::byte* room) {
        write_data(payload, kind == verb::read ? 0 : start, room, payload_size);
      });
      if (promise != nullptr && has_result)
        to->out.wire().nudge();
      start += size;
      oldest = overload(*to);
      talks_.home.settle();
    });
    if (oldest.with != nullptr || to->out.parked_bytes() != 0) [[unlikely]]
      hold_back(*to, oldest);
  }
  if (promise != nullptr && !has_result)
    promise->finish();
}

[[gnu::noinline]] void client::send_described(const access& what, std::uint64_t offset,
                                              request* promise, bool needs_messages) {
  std::vector<std::int64_t> layout;
  if (what.target.shape.layout != nullptr)
    layout = encode_layout(*what.target.shape.layout);
  terms sizes{std::span(layout).size_bytes(), what.operand.bytes, what.result.bytes, 0, 0,
              what.kind != access_kind::plain};
  const std::size_t whole = sizeof sizes + sizes.layout_bytes + sizes.operand_bytes;
  std::unique_ptr<transfer> messages;
  conversation* to = nullptr;
  ticket oldest;
  talks_.home.owner().run([&] {
    to = &talks_.with(what.rank);
    const auto header = [&](bool answered) {
      return to_header(label::of(to->number, verb::described, answered, what.how), offset);
    };
    if (needs_messages || sizes.result_bytes > most_in_frames ||
        whole > std::min(most_in_frames, to->out.wire().max_payload)) {
      messages = std::make_unique<transfer>(*this, what, std::move(layout));
      sizes.is_apart = 1;
      sizes.tag = static_cast<std::int32_t>(next_tag_++ * terms::tags_an_order & INT32_MAX);
      // The weight keeps the jobs that every poll looks at few.
      conversation::awaited& entry = expect(*to, thresholds::whole);
      entry.promise = promise;
      entry.has_messages = true;
      to->last_borrowing = to->asked;
      messages->follow(*to, sizes.tag);
      to->out.send_to_window(header(true), sizeof sizes,
                             [&](std::byte* room) { std::memcpy(room, &sizes, sizeof sizes); });
      to->out.wire().nudge();
    } else {
      const bool answered = wants_answer(*to, what);
      if (answered)
        expect_result(*to, what.result, 0, what.result.bytes, promise);
      else
        note_unconfirmed(*to);
      to->out.send_to_window(header(answered), whole, [&](std::byte* room) {
        std::memcpy(room, &sizes, sizeof sizes);
        std::ranges::copy(std::as_bytes(std::span(layout)), room + sizeof sizes);
        what.operand.pack(0, room + sizeof sizes + sizes.layout_bytes, sizes.operand_bytes);
      });
      if (promise != nullptr && what.result.bytes != 0)
        to->out.wire().nudge();
      else if (promise != nullptr)
        promise->finish();
    }
    oldest = overload(*to);
    talks_.home.settle();
  });
  if (messages)
    messages.release()->start();
  hold_back(*to, oldest);
}

} // namespace missive::windows
