#include "runtime/files/shared_pointer.hpp"

#include "base/error.hpp"

namespace missive::files {
namespace {

constexpr int question_tag = 0;
/// In the place of a reply's tag: the keeper is to stop.
constexpr int no_reply = 0;

} // namespace

block_name shared_pointer::create() {
  shared_heap* const heap = team_.actor().heap();
  if (heap == nullptr || team_.size() == 1)
    return {};
  for (int rank = 1; rank < team_.size(); ++rank)
    if (!heap->is_shared_with(team_.members()->peer(rank)))
      return {};
  std::call_once(attached_, [&] { block_ = heap->allocate(sizeof own_cell_); });
  return name_ = block_.name();
}

std::int64_t& shared_pointer::cell() {
  if (!is_in_shared_memory())
    return own_cell_;
  std::call_once(attached_, [&] { block_ = team_.actor().heap()->attach(name_); });
  return *reinterpret_cast<std::int64_t*>(block_.data());
}

std::int64_t shared_pointer::advance(std::int64_t distance) {
  if (needs_keeper() && team_.rank() != 0)
    return ask_keeper(distance);
  return std::atomic_ref(cell()).fetch_add(distance);
}

std::int64_t shared_pointer::ask_keeper(std::int64_t distance) {
  // Threads may ask at once, so each question has its own tag.
  const int tag = 1 + static_cast<int>(questions_asked_++ % (first_free_tag - 1));
  const question asked{distance, tag};
  reply got;
  request sent;
  start_receive(got.promise, team_.from(0, tag), make_buffer(&got.value, sizeof got.value));
  // Only a message that its sender waits on wakes the keeper's background thread.
  start_send(sent, team_.to(0, question_tag), make_buffer(&asked, sizeof asked),
             send_mode::synchronous);
  team_.actor().wait(sent);
  if (sent.outcome != errc::ok)
    cancel(team_.actor(), got.promise);
  team_.actor().wait(got.promise);
  if (const errc outcome = sent.outcome != errc::ok ? sent.outcome : got.promise.outcome;
      outcome != errc::ok)
    fail(outcome, "the rank that keeps the shared file pointer did not answer");
  return got.value;
}

void shared_pointer::start_serving() {
  if (!needs_keeper())
    return;
  stopped_.begin(team_.identity().home_shard);
  listen();
}

void shared_pointer::listen() {
  start_receive(listening_, team_.from(any_source, question_tag),
                make_buffer(&heard_, sizeof heard_));
  team_.actor().suspend(listening_.shard, *this);
}

void shared_pointer::answer() {
  replies_.remove_if([](const reply& sent) { return sent.promise.is_done(); });
  reply& fresh = replies_.emplace_back();
  fresh.value = advance(heard_.distance);
  start_send(fresh.promise, team_.to(listening_.label.source, static_cast<int>(heard_.reply_tag)),
             make_buffer(&fresh.value, sizeof fresh.value));
}

void shared_pointer::resume() noexcept try {
  if (listening_.outcome != errc::ok || heard_.reply_tag == no_reply)
    return team_.actor().complete(stopped_);
  answer();
  listen();
} catch (const std::exception& failure) {
  die(format("cannot serve a shared file pointer: {}", failure.what()));
}

void shared_pointer::stop_serving() {
  if (is_in_shared_memory())
    block_.discard();
  if (!needs_keeper())
    return;
  const question last{0, no_reply};
  request sent;
  start_send(sent, team_.to(0, question_tag), make_buffer(&last, sizeof last));
  team_.actor().wait(sent);
  team_.actor().wait(stopped_);
  for (const reply& pending : replies_)
    team_.actor().wait(pending.promise);
}

} // namespace missive::files
