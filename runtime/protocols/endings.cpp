// How a link's transfers end when its peer has died, or their communicator can't carry them.

#include "runtime/protocols/link.hpp"
#include "runtime/survival/losses.hpp"

namespace missive {

void fail_receive(request& receive, errc obstacle) noexcept {
  receive.outcome = obstacle;
  receive.bytes = 0;
  receive.finish();
}

void link::lose() {
  out_.lose();
  if (request* const receive = std::exchange(eager_.receive, nullptr))
    fail_receive(*receive, errc::rank_failed);
  for (intrusive_queue<request>* const queue : {&granted_, &awaiting_help_, &awaiting_device_})
    while (!queue->empty())
      fail_receive(queue->pop(), errc::rank_failed);
}

void outbox::lose() {
  const auto fail_send = [](request& send) {
    send.outcome = errc::rank_failed;
    send.finish();
  };
  is_lost_ = true;
  quick_limit_ = 0;
  wire_.forget_loan();
  while (!backlog_.empty())
    // One that has a token is failed below.
    if (request& send = backlog_.pop();
        send.stage == request::phase::queued || send.mode != send_mode::synchronous)
      fail_send(send);
  while (!granted_.empty())
    fail_send(granted_.pop());
  std::vector<std::uint32_t> tokens;
  awaiting_answer_.for_each_waiting([&](const request& send) { tokens.push_back(send.token); });
  for (const std::uint32_t token : tokens)
    fail_send(take_answered(token));
  steps_.clear();
  parked_.clear();
  parked_bytes_.store(0, std::memory_order_relaxed);
}

bool outbox::refuses(request& send) const noexcept {
  send.outcome = survival::obstacle_to_sending(send.label.context);
  if (send.outcome == errc::ok && is_lost_)
    send.outcome = errc::rank_failed;
  if (send.outcome == errc::ok)
    return false;
  send.finish();
  return true;
}

void outbox::withdraw_futile() {
  std::vector<request*> futile;
  const auto examine = [&](const request& send) {
    if (survival::obstacle_to_sending(send.label.context) != errc::ok)
      futile.push_back(const_cast<request*>(&send));
  };
  awaiting_answer_.for_each_waiting([&](const request& send) {
    if (send.stage != request::phase::committed)
      examine(send);
  });
  backlog_.for_each([&](const request& send) {
    if (send.stage == request::phase::queued)
      examine(send);
  });
  // The queued ones go first, since a retraction may send what is queued.
  for (auto next = futile.rbegin(); next != futile.rend(); ++next) {
    (*next)->outcome = survival::obstacle_to_sending((*next)->label.context);
    cancel(**next);
  }
}

} // namespace missive
