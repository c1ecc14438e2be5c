// A window's life and its accesses. epochs.cpp has the synchronization.

#include "runtime/windows/window.hpp"

#include "runtime/collectives/collectives.hpp"
#include "runtime/device/job.hpp"
#include "runtime/device/local.hpp"
#include "runtime/windows/agent.hpp"

namespace missive::windows {
namespace {

/// On the parent's shard, since that is the one that a target most likely waits on.
ref<communicator> make_team(communicator& parent) {
  const communicator_identity identity{parent.mint_child(0).context,
                                       parent.identity().home_shard % shard_count};
  return make_ref<communicator>(parent.actor(), parent.members(), parent.rank(), identity);
}

void finish(request* promise) noexcept {
  if (promise != nullptr)
    promise->finish();
}

} // namespace

window::window(communicator& parent, const contribution& own)
    : team_(make_team(parent)), memory_(parent.actor(), parent.size()),
      is_dynamic_(own.kind == flavor::dynamic),
      agent_(std::make_unique<agent>(*team_, memory_, is_dynamic_)) {
  memory_.set_up(parent, own, agent_->number());
  locks_ = {*team_, memory_.locks()};
}

window::~window() = default;

void window::close() {
  agent_->origin.flush_all(completion::remote);
  barrier(*team_);
  team_->actor().wait_until(only_shard(team_->identity().home_shard),
                            [&] { return agent_->target.is_idle(); });
}

bool window::attach(const void* base, std::size_t bytes) {
  const bool is_on_device = device::holds(make_buffer(base, bytes));
  bool added = false;
  agent_->talks.home.owner().run(
      [&] { added = agent_->target.attached().add(base, bytes, is_on_device); });
  return added;
}

bool window::detach(const void* base) {
  bool removed = false;
  agent_->talks.home.owner().run([&] { removed = agent_->target.attached().remove(base); });
  return removed;
}

std::array<std::byte, 2 * largest_word> window::pair_for_swap(const buffer& value,
                                                              const buffer& expected) const {
  std::array<std::byte, 2 * largest_word> both;
  device::copy_and_wait(team_->actor(), {both.data(), value.bytes}, value);
  device::copy_and_wait(team_->actor(), {both.data() + value.bytes, value.bytes}, expected);
  return both;
}

/// Where the base of the shape lies, from the start of the target's part.
std::uint64_t window::offset_of(int rank, const place& at) const {
  const part& theirs = memory_[rank];
  const auto [first, bytes] =
      at.shape.layout == nullptr ? datatype::footprint{0, at.shape.bytes} : footprint_of(at.shape);
  __extension__ using wide = __int128;
  const wide offset =
      (wide{at.displacement} * theirs.unit) + reinterpret_cast<std::intptr_t>(at.shape.base);
  const wide start = offset + first;
  if (start >= 0 && start + bytes <= theirs.bytes) [[likely]]
    return static_cast<std::uint64_t>(offset);
  if (is_dynamic_)
    fail(errc::outside_window, "the access at {:#x} lies outside the address space of rank {}",
         static_cast<std::uint64_t>(start), rank);
  fail(
      errc::outside_window,
      "the access covers bytes {} to {} of rank {}'s window, which has {} bytes and a displacement "
      "unit of {}",
      start, start + bytes - 1, rank, theirs.bytes, theirs.unit);
}

void window::perform(const access& what, request* promise) {
  if (team_->trouble() != errc::ok) [[unlikely]]
    require_alive(what.rank);
  if (!may_access(what.rank)) [[unlikely]]
    open_access(what.rank);
  const bool is_empty = what.operand.bytes == 0 && what.result.bytes == 0;
  const std::uint64_t offset = is_empty ? 0 : offset_of(what.rank, what.target);
  if (promise != nullptr)
    device::begin_local(*promise, agent_->talks.home);
  if (is_empty)
    finish(promise);
  else if (device::holds(what.operand) || device::holds(what.result)) [[unlikely]]
    perform_with_device(what, offset, promise);
  else
    perform_at(what, offset, promise);
}

/// With the origin's buffers on the host.
void window::perform_at(const access& what, std::uint64_t offset, request* promise) {
  const part& theirs = memory_[what.rank];
  const bool is_plain = what.kind == access_kind::plain;
  if (!(is_plain ? theirs.is_mapped : memory_.is_mapped_by_all()))
    return agent_->origin.submit(what, offset, promise, false);
  const buffer target{displace(theirs.base, static_cast<std::int64_t>(offset)),
                      what.target.shape.bytes, what.target.shape.layout};
  const auto carry_out = [&] { combine(what.kind, what.how, target, what.operand, what.result); };
  if (is_plain)
    carry_out();
  else
    locks_.atomically(what.rank, carry_out);
  finish(promise);
}

void window::perform_with_device(const access& what, std::uint64_t offset, request* promise) {
  rank_actor& actor = team_->actor();
  const part& theirs = memory_[what.rank];
  if (what.kind == access_kind::plain && !theirs.is_mapped)
    return agent_->origin.submit(what, offset, promise, true);

  std::vector<std::byte> operand(what.operand.bytes);
  std::vector<std::byte> result(what.result.bytes);
  access staged = what;
  staged.operand = {operand.data(), operand.size()};
  staged.result = {result.data(), result.size()};
  device::copy_and_wait(actor, staged.operand, what.operand);
  perform_at(staged, offset, nullptr);
  agent_->origin.flush(what.rank, completion::local);
  agent_->origin.raise_fault();
  device::copy_and_wait(actor, what.result, staged.result);
  finish(promise);
}

} // namespace missive::windows
