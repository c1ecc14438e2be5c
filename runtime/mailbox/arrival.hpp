#pragma once

#include "runtime/mailbox/envelope.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace missive {

class link;

/// What a sender says about a message before, or instead of, its data.
struct offer {
  std::uint64_t bytes;
  /// The sender's name for it, if `wants_answer`.
  std::uint32_t token;
  /// The data follows unasked.
  bool is_eager;
  bool wants_answer;
  /// A `remote_memory` follows, from which the receiver may copy.
  bool is_exposed;
  /// Where in the announcement eager data starts.
  std::uint8_t data_offset;

  static constexpr std::uint8_t on_device = UINT8_MAX;
  /// The data is on a GPU. Unless it `wants_answer`, it follows apart, with `token` as its ticket.
  [[nodiscard]] bool is_diverted() const noexcept { return data_offset == on_device; }
};

/// A message that no receive has matched yet. Its data or its `remote_memory` lies behind it.
struct arrival {
  struct deleter {
    void operator()(arrival* message) const noexcept { ::operator delete(message); }
  };
  using owner = std::unique_ptr<arrival, deleter>;

  [[nodiscard]] static arrival& make(const envelope& label, link& from, const offer& terms,
                                     std::size_t body_bytes) {
    return *new (::operator new(sizeof(arrival) + body_bytes))
        arrival{label, terms, &from, nullptr, nullptr, nullptr};
  }

  [[nodiscard]] std::byte* body() noexcept { return reinterpret_cast<std::byte*>(this + 1); }

  envelope label;
  offer terms;
  link* from;
  /// In its hash bucket; null until it is hashed.
  arrival* next;
  /// In the order of arrival.
  arrival* older;
  arrival* newer;
};

} // namespace missive
