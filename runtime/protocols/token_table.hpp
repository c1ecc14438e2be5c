#pragma once

#include "base/error.hpp"
#include "runtime/mailbox/request.hpp"

#include <cstdint>
#include <utility>
#include <vector>

namespace missive {

/// Names the sends that wait for an answer, so that a peer never hands us an address.
class token_table {
public:
  [[nodiscard]] bool empty() const noexcept { return unused_.size() == sends_.size(); }

  [[nodiscard]] std::uint32_t add(request& send) {
    if (unused_.empty()) {
      sends_.push_back(&send);
      return static_cast<std::uint32_t>(sends_.size() - 1);
    }
    const std::uint32_t token = unused_.back();
    unused_.pop_back();
    sends_[token] = &send;
    return token;
  }

  [[nodiscard]] request& at(std::uint32_t token) const {
    if (token >= sends_.size() || sends_[token] == nullptr)
      fail(errc::peer_failed, "a peer answered a message that was never sent to it");
    return *sends_[token];
  }

  request& take(std::uint32_t token) {
    request& send = at(token);
    sends_[token] = nullptr;
    unused_.push_back(token);
    return send;
  }

  template <class Visitor>
  void for_each_waiting(Visitor visit) const {
    for (const request* const send : sends_)
      if (send != nullptr)
        visit(*send);
  }

private:
  std::vector<request*> sends_;
  std::vector<std::uint32_t> unused_;
};

} // namespace missive
