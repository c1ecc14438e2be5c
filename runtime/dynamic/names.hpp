#pragma once

// A service's name is looked for in three places, nearest first:
//
//   this job, if it has several hosts     a table in its rank 0
//   its family on this host               the job, its ancestors, and all that those have spawned
//   this user's jobs on this host         whichever published it first
//
// So unrelated jobs can use the same names. Any thread may call these.

#include <optional>
#include <string>
#include <string_view>

namespace missive {

/// Returns false if the job or its family has that service already.
[[nodiscard]] bool publish_service(const std::string& service, const std::string& port_name);

[[nodiscard]] std::optional<std::string> find_service(const std::string& service);

/// Returns false unless it was published on this host, with that port.
[[nodiscard]] bool withdraw_service(const std::string& service, const std::string& port_name);

/// Rank 0's side of the first place.
[[nodiscard]] std::string answer_for_names(std::string_view question);

} // namespace missive
