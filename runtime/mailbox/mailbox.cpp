#include "runtime/mailbox/mailbox.hpp"

namespace missive {

mailbox::~mailbox() {
  while (oldest_ != nullptr)
    take(*oldest_).reset();
}

request* mailbox::search_receives(envelope incoming) {
  if (!hashed_receives_.empty())
    if (request* const found = take_hashed_receive(incoming))
      return found;
  while (!recent_receives_.empty()) {
    request& receive = recent_receives_.pop();
    if (receive.label.accepts(incoming))
      return &receive;
    hash(receive);
  }
  return nullptr;
}

request* mailbox::take_hashed_receive(envelope incoming) noexcept {
  if (hashed_wildcards_ == 0)
    return hashed_receives_.take(incoming);
  request* oldest = nullptr;
  for (const int source : {incoming.source, any_source}) {
    for (const int tag : {incoming.tag, any_tag}) {
      request* const found = hashed_receives_.find({incoming.context, source, tag});
      if (found != nullptr && (oldest == nullptr || found->posting_number < oldest->posting_number))
        oldest = found;
    }
  }
  if (oldest != nullptr)
    unhash(*oldest);
  return oldest;
}

void mailbox::hash(request& receive) {
  receive.posting_number = postings_++;
  hashed_receives_.add(receive);
  hashed_wildcards_ += receive.label.has_wildcard();
}

void mailbox::unhash(request& receive) noexcept {
  hashed_receives_.remove(receive);
  hashed_wildcards_ -= receive.label.has_wildcard();
}

void mailbox::withdraw(request& receive) {
  while (!recent_receives_.empty())
    hash(recent_receives_.pop());
  unhash(receive);
}

void mailbox::hold(arrival& message) noexcept {
  message.older = std::exchange(newest_, &message);
  (message.older != nullptr ? message.older->newer : oldest_) = &message;
  if (oldest_unhashed_ == nullptr)
    oldest_unhashed_ = &message;
  arrivals_.store(arrivals() + 1, std::memory_order_relaxed);
}

void mailbox::hash_next_arrival() {
  hashed_arrivals_.add(*oldest_unhashed_);
  oldest_unhashed_ = oldest_unhashed_->newer;
}

arrival* mailbox::search_with_wildcard(const envelope& pattern) {
  // Indexing a message costs as much as passing it about this often.
  constexpr std::size_t longest_scan = 256;
  if (arrival* const found = indexed_arrivals_.find(pattern))
    return found;
  arrival* const first = newest_indexed_ != nullptr ? newest_indexed_->newer : oldest_;
  arrival* found = first;
  std::size_t passed = 0;
  for (; found != nullptr && !pattern.accepts(found->label); found = found->newer)
    ++passed;
  for (arrival* next = first; passed > longest_scan && next != found; next = next->newer) {
    indexed_arrivals_.add(*next);
    newest_indexed_ = next;
  }
  return found;
}

arrival* mailbox::search_arrivals(const envelope& pattern) {
  if (pattern.has_wildcard())
    return search_with_wildcard(pattern);
  if (!hashed_arrivals_.empty())
    if (arrival* const found = hashed_arrivals_.find(pattern))
      return found;
  while (oldest_unhashed_ != nullptr && oldest_unhashed_->label != pattern)
    hash_next_arrival();
  return oldest_unhashed_;
}

arrival* mailbox::find_offer(const envelope& label, const link& from, std::uint32_t token) {
  while (oldest_unhashed_ != nullptr)
    hash_next_arrival();
  return hashed_arrivals_.find(label, [&](const arrival& message) {
    return message.from == &from && message.terms.wants_answer && message.terms.token == token;
  });
}

arrival::owner mailbox::take(arrival& message) noexcept {
  if (!indexed_arrivals_.empty()) [[unlikely]] {
    indexed_arrivals_.remove(message);
    if (&message == newest_indexed_)
      newest_indexed_ = message.older;
  }
  if (message.next != nullptr)
    hashed_arrivals_.remove(message);
  else if (&message == oldest_unhashed_)
    oldest_unhashed_ = message.newer;
  (message.older != nullptr ? message.older->newer : oldest_) = message.newer;
  (message.newer != nullptr ? message.newer->older : newest_) = message.older;
  return arrival::owner(&message);
}

void mailbox::for_each_receive(function_ref<void(const request&)> visit) const {
  hashed_receives_.for_each(visit);
  recent_receives_.for_each(visit);
}

void mailbox::for_each_arrival(function_ref<void(const arrival&)> visit) const {
  for (const arrival* message = oldest_; message != nullptr; message = message->newer)
    visit(*message);
}

} // namespace missive
