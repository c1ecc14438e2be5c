#pragma once

#include "runtime/mailbox/arrival.hpp"

#include <array>
#include <map>
#include <tuple>
#include <unordered_map>

namespace missive {

/// Held messages under each pattern with a wildcard that accepts them.
class wildcard_index {
public:
  [[nodiscard]] bool empty() const noexcept { return serials_.empty(); }

  /// In the order of arrival. If it throws, it may be repeated.
  void add(arrival& message) {
    const std::uint64_t serial = serials_.try_emplace(&message, ++added_).first->second;
    for (const key& pattern : keys_of(message.label, serial))
      by_pattern_.emplace(pattern, &message);
  }

  /// Does nothing if it wasn't added.
  void remove(const arrival& message) noexcept {
    if (const auto entry = serials_.extract(&message))
      for (const key& pattern : keys_of(message.label, entry.mapped()))
        by_pattern_.erase(pattern);
  }

  /// The oldest that `pattern` accepts, or null.
  [[nodiscard]] arrival* find(const envelope& pattern) const noexcept {
    const auto first = by_pattern_.lower_bound({pattern.context, pattern.source, pattern.tag, 0});
    return first != by_pattern_.end() && pattern.accepts(first->second->label) ? first->second
                                                                               : nullptr;
  }

private:
  using key = std::tuple<context_id, int, int, std::uint64_t>;

  [[nodiscard]] static std::array<key, 3> keys_of(const envelope& label,
                                                  std::uint64_t serial) noexcept {
    return {{{label.context, any_source, label.tag, serial},
             {label.context, label.source, any_tag, serial},
             {label.context, any_source, any_tag, serial}}};
  }

  std::map<key, arrival*> by_pattern_;
  std::unordered_map<const arrival*, std::uint64_t> serials_;
  std::uint64_t added_ = 0;
};

} // namespace missive
