#include "runtime/dynamic/spawn_keys.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"

#include <algorithm>

namespace missive {
namespace {

/// The largest count up to `most` in a list of `a`, `a:b` and `a:b:step`; 0 if there is none.
int largest_soft_count(std::string_view list, std::int64_t most) {
  std::int64_t largest = 0;
  for (const std::string_view triplet : split_list(list)) {
    const std::vector<std::string_view> parts = split(triplet, ':');
    const auto first = parse_number<int>(parts[0]);
    const auto last = parts.size() > 1 ? parse_number<int>(parts[1]) : first;
    const auto step = parts.size() > 2 ? parse_number<int>(parts[2]) : 1;
    if (parts.size() > 3 || !first || !last || !step || *step == 0)
      fail(errc::invalid_argument,
           "info sets soft to \"{}\", which is not a list of a, a:b and a:b:step", list);
    if (*step > 0 ? *last < *first : *last > *first)
      continue;
    const std::int64_t stride = std::abs(std::int64_t{*step});
    const std::int64_t end = *first + (std::int64_t{*last} - *first) / *step * *step;
    const std::int64_t low = std::min<std::int64_t>(*first, end);
    const std::int64_t high = std::min(std::max<std::int64_t>(*first, end), most);
    if (high >= low)
      largest = std::max(largest, low + (high - low) / stride * stride);
  }
  return static_cast<int>(largest);
}

} // namespace

spawned_program plan_program(std::vector<std::string> command, int most_ranks,
                             function_ref<std::optional<std::string>(std::string_view)> find) {
  if (most_ranks < 0)
    fail(errc::invalid_argument, "maxprocs is {}, but must not be negative", most_ranks);
  const auto text = [&](std::string_view key) { return find(key).value_or(""); };
  const std::optional<std::string> soft = find("soft");
  spawned_program program{
      std::move(command), soft ? largest_soft_count(*soft, most_ranks) : most_ranks,
      text("wdir"),       text("path"),
      text("host"),       text("hostfile")};
  const std::string assignments = text("env");
  for (const std::string_view line : split(assignments, '\n')) {
    if (line.empty())
      continue;
    const std::size_t equals = line.find('=');
    if (equals == 0 || equals == std::string_view::npos)
      fail(errc::invalid_argument, "info's env has the line \"{}\", which is not NAME=VALUE", line);
    program.environment[std::string(line.substr(0, equals))] = line.substr(equals + 1);
  }
  return program;
}

} // namespace missive
