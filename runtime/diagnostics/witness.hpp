#pragma once

// A rank's side of deadlock reports and of `missive inspect`. It does nothing until mpiexec summons
// it through the doorbell. docs/diagnosing.md says why the verdict is sound.

#include "base/function_ref.hpp"

#include <cstdint>
#include <string_view>

namespace missive {
class job;
class rank_actor;
} // namespace missive

namespace missive::diagnostics {

/// Once, when the process has joined its job and before it has a `rank_actor`.
void enrol(job& joined);

/// The context of the barrier that ends the job. Reports leave its messages out.
[[nodiscard]] std::uint64_t farewell_context() noexcept;

/// Answers a summons, in the background thread. `catch_up` handles all that has arrived, and
/// returns a count that goes up whenever that thread handles anything.
void testify(rank_actor& actor, std::uint32_t summons_word,
             function_ref<std::uint64_t()> catch_up) noexcept;

/// Ends the job for a mistake that `MISSIVE_CHECK` has found, and says in which call.
[[noreturn, gnu::cold]] void report_mistake(std::string_view what) noexcept;

} // namespace missive::diagnostics
