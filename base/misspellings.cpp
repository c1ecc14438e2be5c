#include "base/misspellings.hpp"

#include "base/settings.hpp"
#include "base/text.hpp"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace missive {
namespace {

constexpr std::string_view prefix = "MISSIVE_";

/// How many letters must be added, dropped or changed.
std::size_t edit_distance(std::string_view typed, std::string_view name) {
  std::vector<std::size_t> row(name.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : typed) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t changed = diagonal + (letter != name[at - 1] ? 1 : 0);
      diagonal = std::exchange(row[at], std::min({changed, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

/// Empty unless one is close. Names that are far from all belong to the launcher or to the user.
std::string_view nearest_setting(std::string typed) {
  std::ranges::transform(typed, typed.begin(), [](unsigned char one) { return std::toupper(one); });
  typed.erase(0, prefix.size());
  std::string_view nearest;
  std::size_t least = SIZE_MAX;
  const auto consider = [&](std::string_view name) {
    const std::string_view rest = name.substr(prefix.size());
    const std::size_t distance = edit_distance(typed, rest);
    const bool is_shortened = typed.size() >= 4 && rest.starts_with(typed);
    if (distance < least && (distance <= (typed.size() + 1) / 4 || is_shortened)) {
      least = distance;
      nearest = name;
    }
  };
  for (const setting& entry : setting_table())
    consider(entry.name);
  for (const list_setting& entry : list_setting_table())
    consider(entry.name);
  return nearest;
}

} // namespace

std::string describe_misspellings() {
  std::string lines;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (::strncasecmp(*entry, prefix.data(), prefix.size()) != 0)
      continue;
    const std::string_view assignment = *entry;
    const std::string_view typed = assignment.substr(0, assignment.find('='));
    const std::string_view meant = nearest_setting(std::string(typed));
    if (!meant.empty() && meant != typed)
      lines += format("{}{} is no setting, and is ignored. Did you mean {}?",
                      lines.empty() ? "" : "\n", typed, meant);
  }
  return lines;
}

} // namespace missive
