#include "runtime/mailbox/mailbox.hpp"

namespace missive {

mailbox::~mailbox() {
  while (oldest_ != nullptr)
    take(*oldest_).reset();
}

request* mailbox::take_receive_among_wildcards(envelope incoming) noexcept {
  request* oldest = nullptr;
  for (const int source : {incoming.source, any_source}) {
    for (const int tag : {incoming.tag, any_tag}) {
      request* const found = posted_.find({incoming.context, source, tag});
      if (found != nullptr && (oldest == nullptr || found->posting_number < oldest->posting_number))
        oldest = found;
    }
  }
  if (oldest != nullptr)
    withdraw(*oldest);
  return oldest;
}

void mailbox::withdraw(request& receive) noexcept {
  posted_.remove(receive);
  wildcards_ -= receive.label.has_wildcard();
}

void mailbox::hold(arrival& message) {
  held_.add(message);
  message.older = std::exchange(newest_, &message);
  (message.older != nullptr ? message.older->newer : oldest_) = &message;
  arrivals_.store(arrivals() + 1, std::memory_order_relaxed);
}

arrival* mailbox::search_arrivals(const envelope& pattern) noexcept {
  if (!pattern.has_wildcard())
    return held_.find(pattern);
  arrival* message = oldest_;
  while (message != nullptr && !pattern.accepts(message->label))
    message = message->newer;
  return message;
}

arrival* mailbox::find_offer(const envelope& label, const link& from,
                             std::uint32_t token) noexcept {
  return held_.find(label, [&](const arrival& message) {
    return message.from == &from && message.terms.wants_answer && message.terms.token == token;
  });
}

arrival::owner mailbox::take(arrival& message) noexcept {
  held_.remove(message);
  (message.older != nullptr ? message.older->newer : oldest_) = message.newer;
  (message.newer != nullptr ? message.newer->older : newest_) = message.older;
  return arrival::owner(&message);
}

} // namespace missive
