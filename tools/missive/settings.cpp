#include "base/settings.hpp"

#include "base/error.hpp"
#include "base/misspellings.hpp"
#include "tools/missive/commands.hpp"

#include <cstdio>
#include <map>

namespace missive {
namespace {

struct description {
  std::string value;
  std::string by_default;
  std::string allowed;
  std::string_view help;
};

std::map<std::string_view, description> describe(const settings& current) {
  const settings defaults;
  std::map<std::string_view, description> all;
  for (const setting& entry : setting_table())
    all[entry.name] = {format("{}", current.*entry.value), format("{}", defaults.*entry.value),
                       format("{} to {}", entry.minimum, entry.maximum), entry.help};
  for (const list_setting& entry : list_setting_table())
    all[entry.name] = {current.*entry.value, defaults.*entry.value, "text", entry.help};
  return all;
}

} // namespace

int run_settings(std::span<char*> arguments) {
  if (arguments.size() == 2 && std::string_view(arguments[1]) == "--markdown") {
    std::puts("| variable | default | allowed | meaning |\n|---|---|---|---|");
    for (const auto& [name, one] : describe({}))
      std::puts(format("| `{}` | {} | {} | {} |", name, one.value, one.allowed, one.help).c_str());
    return 0;
  }
  if (arguments.size() > 1)
    fail(errc::invalid_argument, "settings doesn't take \"{}\"; see missive --help", arguments[1]);
  for (const auto& [name, one] : describe(process_settings())) {
    const std::string change =
        one.value != one.by_default ? format("  (the default is \"{}\")", one.by_default) : "";
    std::puts(format("{}={}{}\n    {}", name, one.value, change, one.help).c_str());
  }
  std::fflush(stdout);
  if (const std::string slips = describe_misspellings(); !slips.empty())
    log_line(slips);
  return 0;
}

} // namespace missive
