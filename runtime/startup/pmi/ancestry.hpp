#pragma once

// A launcher describes a rank in variables, which the rank's wrappers and children have too.

#include <sys/types.h>

#include <initializer_list>

namespace missive {

/// The nearest ancestor that wasn't started with this process's value of `variable`.
[[nodiscard]] pid_t launcher_that_set(const char* variable);

/// Reserves, for as long as this process lives, the rank that these variables describe.
/// Throws if another process has.
void claim_rank(std::initializer_list<const char*> variables);

} // namespace missive
