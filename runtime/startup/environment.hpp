#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace missive {

/// What mpiexec tells each rank. The job's id also names the socket that serves it.
inline constexpr const char* job_variable = "MISSIVE_JOB";
inline constexpr const char* rank_variable = "MISSIVE_RANK";
inline constexpr const char* size_variable = "MISSIVE_SIZE";

/// The number that is the whole of `text`, if there is one.
template <class Number>
[[nodiscard]] std::optional<Number> parse_number(std::string_view text) noexcept {
  Number value{};
  const auto [end, status] = std::from_chars(text.begin(), text.end(), value);
  return status == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

/// The value of an environment variable; empty if it isn't set.
[[nodiscard]] std::string_view environment_text(const char* name) noexcept;

/// The value of a variable that a launcher must have set to a number; throws otherwise.
[[nodiscard]] int environment_count(const char* name);

/// Throws if a launcher that we can't talk to started this process as one rank of several.
void refuse_foreign_job();

/// Whether `name` is a variable by which another launcher describes its own job.
[[nodiscard]] bool describes_foreign_job(std::string_view name) noexcept;

} // namespace missive
