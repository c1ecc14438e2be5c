#pragma once

#include <algorithm>
#include <chrono>
#include <climits>

namespace missive {

using moment = std::chrono::steady_clock::time_point;

inline constexpr moment never = moment::max();

[[nodiscard]] inline moment now() noexcept {
  return std::chrono::steady_clock::now();
}

/// The time-out that makes `poll` return at `deadline`.
[[nodiscard]] inline int poll_timeout(moment deadline) noexcept {
  if (deadline == never)
    return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - now());
  return static_cast<int>(std::clamp<std::chrono::milliseconds::rep>(left.count(), 0, INT_MAX));
}

} // namespace missive
