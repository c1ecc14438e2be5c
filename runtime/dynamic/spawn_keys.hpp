#pragma once

#include "base/function_ref.hpp"
#include "runtime/startup/spawn_request.hpp"

namespace missive {

/// Applies the info keys of a spawn, whose values `find` gives. Throws `errc::invalid_argument` if
/// one is malformed. Only `soft` can make the count of ranks less than `most_ranks`.
[[nodiscard]] spawned_program
plan_program(std::vector<std::string> command, int most_ranks,
             function_ref<std::optional<std::string>(std::string_view)> find);

} // namespace missive
