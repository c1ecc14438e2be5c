#include "runtime/collectives/exchange.hpp"

#include "runtime/device/script.hpp"
#include "runtime/messaging.hpp"
#include "runtime/survival/consequences.hpp"
#include "runtime/survival/losses.hpp"

#include <memory>
#include <utility>

namespace missive::collectives {
namespace {

constexpr buffer no_data;

} // namespace

bool wait_for_members(const communicator& team, const condition& goal) {
  return survival::wait_unless(team.actor(), only_shard(team.identity().home_shard), goal,
                               [&] { return team.trouble() != errc::ok; });
}

void exchange::give_up() const {
  survival::give_up(team_.trouble(), team_);
}

template <class Start>
void exchange::track(const std::byte* sent, std::size_t required, Start start) {
  auto fresh = std::make_unique_for_overwrite<transfer>();
  start(fresh->promise);
  fresh->earlier = transfers_;
  fresh->sent = sent;
  fresh->required = required;
  transfers_ = fresh.release();
}

recipient exchange::address(int destination) const noexcept {
  if (destination < size_) [[likely]]
    return {label(rank()), team_.members()->peer(rank_in_team(destination))};
  // The other group numbers this rank after its own.
  return {label(remote_size() + rank()), team_.addressed()->peer(destination - size_)};
}

void exchange::post_send(int destination, const buffer& intended) {
  const bool is_spoilt = outcome_ == errc::truncated && requires_exact_sizes_;
  const buffer& data = is_spoilt ? no_data : intended;
  const recipient to = address(destination);
  if (script_ != nullptr) [[unlikely]]
    script_->send(to, data);
  else if (!try_send(to, data))
    track(data.base, 0, [&](request& promise) { start_send(promise, to, data); });
}

void exchange::post_receive(int source, const buffer& data, const combiner* how_to_combine) {
  if (script_ != nullptr) [[unlikely]]
    return script_->receive(label(source), data);
  track(nullptr, requires_exact_sizes_ ? data.bytes : 0,
        [&](request& promise) { start_receive(promise, label(source), data, how_to_combine); });
}

void exchange::combine(int source, side message, const reduction& op, void* out,
                       const void* operand, std::size_t count) {
  const buffer result = make_buffer(out, count, op.type());
  if (result.bytes == 0)
    return;
  const bool is_left = message == side::left;
  const bool is_free = script_ == nullptr && !is_sending(result.base);
  if (op.kernel() != nullptr && op.element_size() <= combiner::largest_element && is_free)
      [[likely]] {
    combiner_ = {op.kernel(), op.element_size(), make_buffer(operand, count, op.type()).base,
                 is_left};
    return post_receive(source, result, &combiner_);
  }
  // A user function overwrites its right operand.
  void* const landing =
      is_free && !is_left && out != operand ? out : landing_array(op.type(), count);
  post_receive(source, make_buffer(landing, count, op.type()), nullptr);
  late_ = {&op, out, is_left ? landing : operand, is_left ? operand : landing, count};
  reduces_late_ = true;
}

bool exchange::is_sending(const std::byte* base) const noexcept {
  for (const transfer* pending = transfers_; pending != nullptr; pending = pending->earlier)
    if (pending->sent == base && !pending->promise.is_done())
      return true;
  return false;
}

std::byte* exchange::landing_array(const datatype& type, std::size_t count) {
  if (count > landing_count_) {
    landing_ = scratch(type, count);
    landing_count_ = count;
  }
  return landing_;
}

void exchange::copy(const buffer& to, const buffer& from) {
  if (from.bytes > to.bytes)
    note(errc::truncated);
  if (to.base == from.base && to.layout == from.layout)
    return;
  if (script_ != nullptr) [[unlikely]]
    script_->copy(to, from);
  else
    missive::copy(to, from);
}

void exchange::apply(const reduction& op, void* out, const void* left, const void* right,
                     std::size_t count) {
  if (script_ != nullptr) [[unlikely]]
    script_->reduce({op, out, left, right, count});
  else
    op.apply(out, left, right, count);
}

void exchange::start_script() {
  if (!script_->is_empty())
    track(nullptr, 0, [&](request& promise) { script_->start(promise, home_); });
}

std::byte* exchange::spare(std::size_t bytes) {
  std::byte* const on_device = script_ != nullptr ? script_->scratch(bytes) : nullptr;
  return on_device != nullptr ? on_device : scratch(bytes);
}

std::byte* exchange::scratch(const datatype& type, std::size_t count) {
  const auto [first, bytes] = type.footprint_of(count);
  // The base must be aligned, wherever the data begins. A user function may assign whole structs,
  // and so touch the padding at either end.
  const std::size_t lead = pool_alignment + (static_cast<std::size_t>(first) % pool_alignment);
  return displace(spare(lead + bytes + pool_alignment) + lead, -first);
}

void exchange::absorb_messages() {
  retire_transfers();
  // The data is missing, and no other rank will wait for this one.
  if (outcome_ != errc::ok && team_.trouble() != errc::ok) [[unlikely]]
    give_up();
  if (std::exchange(reduces_late_, false))
    apply(*late_.op, late_.out, late_.left, late_.right, late_.count);
}

void exchange::retire_transfers() noexcept {
  while (transfers_ != nullptr) {
    if (outcome_ == errc::ok && transfers_->promise.outcome == errc::device) [[unlikely]]
      cause_ = transfers_->promise.cause;
    note(transfers_->promise.outcome);
    if (transfers_->required != 0 && outcome_ == errc::ok &&
        transfers_->promise.bytes < transfers_->required) [[unlikely]]
      note(errc::truncated);
    delete std::exchange(transfers_, transfers_->earlier);
  }
}

void exchange::note(errc failure) noexcept {
  if (outcome_ == errc::ok)
    outcome_ = failure;
}

void exchange::abandon(errc reason) noexcept {
  note(reason);
  reduces_late_ = false;
  for (transfer* pending = transfers_; pending != nullptr; pending = pending->earlier)
    if (!pending->promise.is_done())
      cancel(team_.actor(), pending->promise);
  paused_ = {nullptr, this};
}

errc exchange::finish() noexcept {
  retire_transfers();
  scratch_.clear();
  landing_count_ = 0;
  script_ = nullptr;
  return std::exchange(outcome_, errc::ok);
}

} // namespace missive::collectives
