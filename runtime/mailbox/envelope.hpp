#pragma once

#include <cstdint>

namespace missive {

/// Separates the traffic of communicators, and a communicator's own from its collectives'.
using context_id = std::uint64_t;

inline constexpr int any_source = -1;
inline constexpr int any_tag = -1;

/// What a message is matched by. In a receive, the source and the tag may be wildcards.
struct envelope {
  context_id context;
  /// The sender's rank in the communicator.
  std::int32_t source;
  std::int32_t tag;

  friend bool operator==(const envelope&, const envelope&) = default;

  [[nodiscard]] bool has_wildcard() const noexcept { return (source | tag) < 0; }

  [[nodiscard]] bool accepts(const envelope& incoming) const noexcept {
    return context == incoming.context && (source == any_source || source == incoming.source) &&
           (tag == any_tag || tag == incoming.tag);
  }
};

} // namespace missive
