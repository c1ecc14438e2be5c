#include "runtime/device/conversation.hpp"

#include "base/settings.hpp"
#include "runtime/device/permit.hpp"
#include "runtime/progress/shard.hpp"

namespace missive {

std::uint32_t next_ticket() noexcept {
  static constinit std::atomic<std::uint32_t> tickets{0};
  // It travels as a tag, and negative ones are wildcards.
  return tickets.fetch_add(1, std::memory_order_relaxed) & INT32_MAX;
}

} // namespace missive

namespace missive::device {
namespace {

// Both ends hand out tickets, so each kind of traffic has a context of its own. A communicator's
// is a 64-bit hash, and is one of these no more likely than it is another communicator's.
constexpr context_id pushed_context = 0xc0da'0000'0000'0000;
constexpr context_id pulled_context = pushed_context + 1;
constexpr context_id wish_context = pushed_context + 2;

} // namespace

borrowed::borrowed(cuda::context& owner, const diversion& way, const shard& home, const loan& lent,
                   std::size_t bytes) noexcept
    : owner_(owner) {
  if (way.peer == home.self()) {
    memory_.emplace(make_buffer(displace(nullptr, static_cast<std::int64_t>(lent.offset)), bytes));
  } else if (lent.offset <= lent.allocation.bytes && bytes <= lent.allocation.bytes - lent.offset) {
    mapping_ = owner.open(way.peer, lent.allocation);
    if (mapping_ != nullptr)
      memory_.emplace(make_buffer(mapping_ + lent.offset, bytes), cuda::place{&owner, true});
  }
}

borrowed::~borrowed() {
  if (mapping_ != nullptr)
    owner_.close(mapping_);
}

bool conversation::is_near() const noexcept {
  return way_.peer == home().self() ||
         (process_settings().cuda_ipc != 0 && home().shares_host_with(way_.peer));
}

std::optional<loan> conversation::lend(const region& flat) const noexcept {
  if (has_failed() || !flat.place.is_device || !flat.is_flat() || !is_near())
    return std::nullopt;
  const auto address = reinterpret_cast<std::uint64_t>(flat.data.base);
  // A process can't open its own handles, and has no need to.
  if (way_.peer == home().self())
    return loan{{}, address};
  const auto allocation = flat.place.owner->export_memory(flat.data.base);
  return allocation ? std::optional(loan{*allocation, address - allocation->start}) : std::nullopt;
}

bool conversation::is_open_to_network() const {
  bool is_open = false;
  if (!has_failed() && memory_.is_flat() && memory_.data.bytes != 0)
    with_link([&](link& line) {
      is_open = line.wire().can_pin(memory_.data.base, memory_.data.bytes, memory_.place.is_device);
    });
  return is_open;
}

void conversation::with_link(function_ref<void(link&)> command) const {
  home().owner().run([&] {
    command(home().link_to(way_.peer));
    home().settle();
  });
}

envelope conversation::label_from(role author) const noexcept {
  const context_id context = author == role::receiver ? wish_context
                             : way_.is_pushed         ? pushed_context
                                                      : pulled_context;
  return {context, static_cast<std::int32_t>(author == role_ ? home().self() : way_.peer),
          static_cast<std::int32_t>(way_.ticket)};
}

recipient conversation::other_end() const noexcept {
  return {{&home(), label_from(role_)}, way_.peer};
}

selector conversation::from_other_end() const noexcept {
  return {&home(), label_from(role_ == role::sender ? role::receiver : role::sender)};
}

task conversation::tell(note said) {
  request message;
  missive::start_send(message, other_end(), make_buffer(&said, sizeof said));
  co_await until(message);
  inherit(message);
}

task conversation::hear(note& heard) {
  request message;
  missive::start_receive(message, from_other_end(), make_buffer(&heard, sizeof heard));
  co_await until(message);
  inherit(message);
  if (message.outcome != errc::ok)
    heard = {};
}

bool conversation::chunk_message::holds() const noexcept {
  if (user == nullptr)
    return true;
  if (!message.is_done())
    return false;
  // A pushed message may be longer than the receiver wants.
  if (message.outcome != errc::truncated)
    user->inherit(message);
  if (expected != 0 && !user->has_failed() && message.bytes < expected)
    user->fail(errc::device, "the rank that sent the message had a CUDA failure");
  return true;
}

void conversation::fill(const chunk& piece) {
  chunk_message& slot = chunks_[piece.slot];
  slot.user = this;
  slot.expected = has_failed() ? 0 : piece.bytes;
  missive::start_receive(slot.message, from_other_end(), make_buffer(piece.memory, slot.expected));
}

void conversation::empty(const chunk& piece) {
  chunk_message& slot = chunks_[piece.slot];
  slot.user = this;
  missive::start_send(slot.message, other_end(),
                      make_buffer(piece.memory, has_failed() ? 0 : piece.bytes));
}

// The receiver has its permit before the sender asks for one. So a sender that has one never waits
// for a receiver that has none, and no circle of ranks can wait for each other's.
task conversation::stream(std::size_t bytes, const combiner* combine) {
  permit room(home(), role_ == role::sender ? permit::way::outward : permit::way::inward);
  while (memory_.place.is_device && !way_.is_pushed && !room.try_take())
    co_await until(room);
  if (role_ == role::receiver && !way_.is_pushed)
    co_await tell({.kind = note::wish::stream, .bytes = bytes});
  memory_stage own(*this, memory_, combine);
  const std::size_t chunk_bytes = way_.is_pushed ? bytes : chunk_size(bytes);
  stage& wire = *this;
  if (role_ == role::sender)
    co_await own.pump(own, wire, bytes, chunk_bytes);
  else
    co_await own.pump(wire, own, bytes, chunk_bytes);
}

} // namespace missive::device

bool missive::carries_diversion(context_id context) noexcept {
  return context >= device::pushed_context && context <= device::wish_context;
}
