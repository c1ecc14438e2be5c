#include "runtime/startup/notices.hpp"

#include "runtime/startup/record.hpp"
#include "runtime/startup/wire.hpp"

#include <algorithm>
#include <cerrno>

namespace missive {

void ballot::include(const ballot& other) {
  bits &= other.bits;
  least = std::min(least, other.least);
  sums.resize(std::max(sums.size(), other.sums.size()));
  for (std::size_t index = 0; index < other.sums.size(); ++index)
    sums[index] += other.sums[index];
}

void notice_line::send(const notice& news) {
  const std::string bytes = encode(news);
  for (std::size_t start = 0; start < bytes.size(); start += wire::longest_text)
    unsent_.push_back(bytes.substr(start, wire::longest_text));
  unsent_.emplace_back();
  flush();
}

void notice_line::flush() {
  // Any other failure means that nobody listens any more.
  while (socket_ && has_unsent() &&
         (wire::send(socket(), wire::kind::piece, 0, unsent_.front()) || errno != EAGAIN))
    unsent_.pop_front();
}

std::optional<notice> notice_line::receive() {
  for (;;) {
    const wire::message packet = wire::receive(socket());
    if (packet.what != wire::kind::piece) {
      is_closed_ = packet.what != wire::kind::nothing;
      return std::nullopt;
    }
    if (packet.text.empty()) {
      notice news;
      decode(std::exchange(arrived_, {}), news);
      return news;
    }
    arrived_ += packet.text;
  }
}

} // namespace missive
