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

  /// The source and the tag as the one word in which they travel and are compared.
  [[nodiscard]] std::uint64_t source_and_tag() const noexcept {
    return static_cast<std::uint32_t>(source) | std::uint64_t{static_cast<std::uint32_t>(tag)}
                                                    << 32;
  }
  [[nodiscard]] static envelope from_words(context_id context,
                                           std::uint64_t source_and_tag) noexcept {
    return {context, static_cast<std::int32_t>(source_and_tag),
            static_cast<std::int32_t>(source_and_tag >> 32)};
  }

  friend bool operator==(const envelope& one, const envelope& other) noexcept {
    return one.context == other.context && one.source_and_tag() == other.source_and_tag();
  }

  [[nodiscard]] bool has_wildcard() const noexcept { return (source | tag) < 0; }

  [[nodiscard]] bool accepts(const envelope& incoming) const noexcept {
    return context == incoming.context && (source == any_source || source == incoming.source) &&
           (tag == any_tag || tag == incoming.tag);
  }
};

} // namespace missive
