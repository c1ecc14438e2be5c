#pragma once

// Texts that any process of this user on this host can find by a key. Each is an abstract Unix
// socket of the process that posted it, and so ends with that process. Any thread may call these.

#include <optional>
#include <string>

namespace missive::name_server {

/// Returns false if the key is taken.
[[nodiscard]] bool post(const std::string& key, const std::string& text);

[[nodiscard]] std::optional<std::string> find(const std::string& key);

/// Returns false unless `key` had that text.
[[nodiscard]] bool withdraw(const std::string& key, const std::string& text);

} // namespace missive::name_server
