#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace missive::doctor {

enum class verdict : std::uint8_t {
  ok,
  /// The machine doesn't have it, and only some jobs need it.
  absent,
  /// Jobs run, but more slowly or otherwise than the user may think.
  warning,
  failed,
};

struct finding {
  std::string topic;
  verdict state = verdict::ok;
  std::string detail;
  /// What to do about it. Empty if it is `ok`.
  std::string fix{};
  /// Empty unless it is about one host.
  std::string host{};
};

using findings = std::vector<finding>;

[[nodiscard]] std::string to_table(const findings& all);
[[nodiscard]] std::string to_json(const findings& all);
/// Throws unless `text` is what `to_json` gives.
[[nodiscard]] findings from_json(std::string_view text);

} // namespace missive::doctor
