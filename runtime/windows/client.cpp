// The origin's book-keeping and waits. client_accesses.cpp sends the accesses.

#include "runtime/windows/client.hpp"
#include "runtime/survival/consequences.hpp"
#include "runtime/survival/losses.hpp"

#include <algorithm>

namespace missive::windows {
namespace {

/// A target that is in MPI answers sooner than this, and its background thread is left asleep.
constexpr int polls_before_nudge = 256;

/// Bounds what a target holds for an origin that is slow to take its answers.
constexpr std::size_t highest_load = 2 << 20;
constexpr std::size_t least_weight = 1024;

// Once a target has turned out to be computing, the kernel copies for so many turns before an order
// tries it again.
constexpr std::size_t shortest_spell = 256;
constexpr std::size_t longest_spell = 16384;

} // namespace

void client::note_unconfirmed(conversation& to) {
  if (!to.is_listed) [[unlikely]] {
    busy_.push_back(&to);
    to.is_listed = true;
  }
  to.has_unconfirmed = true;
}

/// Before an order that wants an answer leaves.
conversation::awaited& client::expect(conversation& to, std::size_t bytes) {
  if (to.out.is_lost()) [[unlikely]]
    survival::give_up_on(talks_.team, to.rank);
  note_unconfirmed(to);
  const auto weight = static_cast<std::uint32_t>(least_weight + bytes);
  to.awaiting.push_back({{}, 0, 0, nullptr, nullptr, weight, false});
  to.has_unconfirmed = false;
  to.load += weight;
  ++to.asked;
  return to.awaiting.back();
}

void client::expect_result(conversation& to, const buffer& result, std::size_t start,
                           std::size_t bytes, request* promise) {
  conversation::awaited& entry = expect(to, bytes);
  if (bytes == 0)
    return;
  entry.result = result;
  entry.moved = start;
  entry.end = start + bytes;
  entry.layout = result.layout;
  entry.promise = promise;
  to.last_borrowing = to.asked;
}

client::ticket client::overload(conversation& to) noexcept {
  if (to.load <= highest_load) [[likely]]
    return {};
  return {&to, to.asked - (to.awaiting.size() / 2)};
}

void client::retire(conversation& with) noexcept {
  std::uint64_t retired = with.retired.load(std::memory_order_relaxed);
  for (; retired < with.answered && !with.awaiting.front().has_messages; ++retired) {
    request* const promise = with.awaiting.front().promise;
    with.load -= with.awaiting.front().weight;
    with.awaiting.pop_front();
    if (promise != nullptr)
      promise->finish();
  }
  with.retired.store(retired, std::memory_order_release);
}

void client::on_answer(conversation& from, frame_header header, const std::byte* payload,
                       std::size_t size) {
  const auto heading = std::bit_cast<answer_label>(header.first);
  if (from.answered == from.asked)
    fail_malformed_frame();
  const std::uint64_t index = from.answered - from.retired.load(std::memory_order_relaxed);
  conversation::awaited& entry = index == 0 ? from.awaiting.front() : from.awaiting[index];
  if (size > entry.end - entry.moved)
    fail_malformed_frame();
  read_data(entry.result, entry.moved, payload, size);
  entry.moved += size;
  if (heading.failure != errc::ok) [[unlikely]] {
    if (heading.failure == errc::rank_failed) {
      from.denies_locks = true;
    } else if (heading.is_refusal != 0 && entry.promise != nullptr) {
      entry.promise->outcome = heading.failure;
      entry.promise->cause = "the CUDA driver failed on the target";
    } else {
      note_fault(from.rank, {heading.failure, header.second}, nullptr);
    }
  }
  if (entry.moved != entry.end && heading.is_refusal == 0)
    return;
  if (heading.is_from_background != 0 || from.kernel_spell != 0) [[unlikely]]
    note_attention(from, heading.is_from_background == 0);
  ++from.answered;
  retire(from);
}

void client::on_death(conversation& target) noexcept {
  const std::uint64_t first = target.answered - target.retired.load(std::memory_order_relaxed);
  for (std::uint64_t index = first; index < target.awaiting.size(); ++index) {
    if (request* const promise = target.awaiting[index].promise)
      promise->outcome = errc::rank_failed;
    note_fault(target.rank, {errc::rank_failed}, nullptr);
  }
  target.answered = target.asked;
  retire(target);
}

void client::note_attention(conversation& target, bool is_attentive) noexcept {
  part& theirs = talks_.memory[target.rank];
  if (!theirs.admits_kernel || talks_.team.actor().options().crowded)
    return;
  if (is_attentive)
    target.kernel_spell = 0;
  else if (target.kernel_turns == 0)
    target.kernel_spell = std::clamp(2 * target.kernel_spell, shortest_spell, longest_spell);
  target.kernel_turns = target.kernel_spell;
  theirs.prefers_kernel.store(!is_attentive, std::memory_order_relaxed);
}

void client::note_fault(int rank, fault failure, const char* cause) noexcept {
  if (has_fault_.exchange(true, std::memory_order_relaxed))
    return;
  faulty_rank_ = rank;
  fault_ = failure;
  fault_cause_ = cause;
}

void client::throw_fault() {
  talks_.home.owner().run([&] {
    if (!has_fault_.exchange(false, std::memory_order_relaxed))
      return;
    if (fault_.code == errc::rank_failed)
      survival::give_up_on(talks_.team, faulty_rank_);
    if (fault_.code == errc::outside_window)
      fail(fault_.code, "an access at address {:#x} reaches memory that rank {} has not attached",
           fault_.offset, faulty_rank_);
    fail(fault_.code, "an access to rank {} failed{}", faulty_rank_,
         fault_cause_ != nullptr       ? format(": {}", fault_cause_)
         : fault_.code == errc::device ? " in that rank's CUDA driver"
                                       : "");
  });
}

client::ticket client::send_question(conversation& to, verb what) {
  if (to.out.is_lost()) [[unlikely]] {
    to.has_unconfirmed = false;
    note_fault(to.rank, {errc::rank_failed}, nullptr);
    return {&to, to.asked};
  }
  expect(to, 0);
  to.send(to_header(label::of(to.number, what, true), 0));
  return {&to, to.asked};
}

client::ticket client::begin_flush(conversation& to, completion goal) {
  if (goal == completion::local)
    return {&to, to.last_borrowing};
  return to.has_unconfirmed ? send_question(to, verb::flush) : ticket{&to, to.asked};
}

void client::await(std::span<const ticket> tickets) {
  rank_actor& actor = talks_.team.actor();
  shard& home = talks_.home;
  for (int polls = actor.options().crowded ? 0 : polls_before_nudge; !tickets.empty();) {
    if (tickets.front().is_due())
      tickets = tickets.subspan(1);
    else if (--polls < 0)
      break;
    else if (!home.poll(shard::poller::waiter))
      cpu_relax();
  }
  if (tickets.empty()) [[likely]]
    return;
  home.owner().run([&] {
    for (const ticket& next : tickets)
      if (!next.is_due())
        next.with->out.wire().nudge();
  });
  for (const ticket& next : tickets)
    actor.wait_until(only_shard(home.index()), [&] { return next.is_due(); });
}

/// Waits until the target has caught up, as far as the last order showed a need for that.
void client::hold_back(conversation& to, ticket oldest) {
  constexpr std::size_t most_parked = 16 << 10;
  if (oldest.with != nullptr) [[unlikely]]
    await({&oldest, 1});
  talks_.team.actor().wait_until(only_shard(talks_.home.index()),
                                 [&] { return to.out.parked_bytes() <= most_parked; });
}

bool client::flush(int rank, completion goal) {
  ticket last;
  talks_.home.owner().run([&] {
    if (conversation* const to = talks_.find(rank))
      last = begin_flush(*to, goal);
    talks_.home.settle();
  });
  if (last.is_due())
    return false;
  await({&last, 1});
  return true;
}

bool client::flush_all(completion goal) {
  // Most programs have one target at a time, which needs no list.
  ticket first;
  std::vector<ticket> others;
  talks_.home.owner().run([&] {
    std::erase_if(busy_, [](conversation* to) {
      to->is_listed = to->has_unconfirmed || !to->awaiting.empty();
      return !to->is_listed;
    });
    for (conversation* const to : busy_)
      if (const ticket last = begin_flush(*to, goal); !last.is_due())
        (first.with == nullptr ? first : others.emplace_back()) = last;
    talks_.home.settle();
  });
  if (first.with == nullptr)
    return false;
  if (others.empty()) {
    await({&first, 1});
  } else {
    others.push_back(first);
    await(others);
  }
  return true;
}

void client::tell(int rank, verb what) {
  talks_.home.owner().run([&] {
    conversation& to = talks_.with(rank);
    // The target waits for this order, and so for all before it, before its epoch can end.
    if (what == verb::complete)
      to.has_unconfirmed = false;
    to.send(to_header(label::of(to.number, what, false), 0));
    talks_.home.settle();
  });
}

void client::ask(std::span<const int> ranks, verb what) {
  std::vector<ticket> tickets;
  talks_.home.owner().run([&] {
    for (const int rank : ranks)
      tickets.push_back(send_question(talks_.with(rank), what));
    talks_.home.settle();
  });
  await(tickets);
}

void client::lock(int rank, bool exclusive) {
  ask({&rank, 1}, exclusive ? verb::lock_exclusive : verb::lock_shared);
  if (!survival::is_enabled) [[likely]]
    return;
  talks_.home.owner().run([&] {
    const conversation& target = talks_.with(rank);
    if (target.denies_locks)
      fail(errc::rank_failed, "a rank died while it held the exclusive lock on rank {}", rank);
    if (!target.out.is_lost())
      return;
    // This reports it, so a later call needn't.
    if (fault_.code == errc::rank_failed && faulty_rank_ == rank)
      has_fault_.store(false, std::memory_order_relaxed);
    survival::give_up_on(talks_.team, rank);
  });
}

void client::await_post(int rank) {
  std::atomic<int>* posts = nullptr;
  talks_.home.owner().run([&] { posts = &talks_.with(rank).posts; });
  if (!survival::wait_until_unless(
          talks_.team.actor(), only_shard(talks_.home.index()),
          [&] { return posts->load(std::memory_order_acquire) > 0; },
          [&] { return survival::has_died(talks_.team.members()->peer(rank)); }))
    survival::give_up_on(talks_.team, rank);
  talks_.home.owner().run(
      [&] { posts->store(posts->load(std::memory_order_relaxed) - 1, std::memory_order_relaxed); });
}

} // namespace missive::windows
