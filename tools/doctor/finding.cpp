#include "tools/doctor/finding.hpp"

#include "base/text.hpp"
#include "runtime/startup/kernel_files.hpp"

#include <nlohmann/json.hpp>

namespace missive::doctor {

NLOHMANN_JSON_SERIALIZE_ENUM(verdict, {{verdict::failed, "failed"},
                                       {verdict::warning, "warning"},
                                       {verdict::absent, "absent"},
                                       {verdict::ok, "ok"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(finding, topic, state, detail, fix, host)

std::string to_table(const findings& all) {
  std::string table;
  const finding* previous = nullptr;
  for (const finding& row : all) {
    if (previous == nullptr || previous->host != row.host)
      table += format("{}{}\n", previous != nullptr ? "\n" : "",
                      row.host.empty() ? "The job" : "Host " + row.host);
    previous = &row;
    std::string label = format("{:<8} {}", nlohmann::json(row.state).get<std::string>(), row.topic);
    const std::string text = row.fix.empty() ? row.detail : row.detail + "\nFix: " + row.fix;
    for (const std::string_view line : split(text, '\n'))
      table += format("  {:<24} {}\n", std::exchange(label, {}), line);
  }
  return table;
}

std::string to_json(const findings& all) {
  // Paths and other programs' messages may be any bytes.
  return nlohmann::json(all).dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

findings from_json(std::string_view text) {
  return nlohmann::json::parse(text);
}

} // namespace missive::doctor
