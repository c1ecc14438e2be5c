#pragma once

#include <nlohmann/json.hpp>

namespace missive {

/// Names that users chose may be any bytes.
[[nodiscard]] inline std::string json_text(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace missive
