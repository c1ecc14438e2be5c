#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace missive {

/// What mpiexec tells each rank. The first names the socket that serves the job on this host.
inline constexpr const char* job_variable = "MISSIVE_JOB";
inline constexpr const char* rank_variable = "MISSIVE_RANK";
inline constexpr const char* size_variable = "MISSIVE_SIZE";
inline constexpr const char* local_rank_variable = "MISSIVE_LOCAL_RANK";
inline constexpr const char* local_size_variable = "MISSIVE_LOCAL_SIZE";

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

/// Whether `PMI_FD` leads to Slurm, and not to a Hydra that Slurm started.
[[nodiscard]] bool is_slurms_pmi() noexcept;

/// Whether a PMIx launcher says that the job has one rank. A shell that `srun --pty` started may
/// run many programs, which couldn't all join that job.
[[nodiscard]] bool is_alone_under_pmix() noexcept;

/// Whether `name` is a variable by which another launcher describes its own job.
[[nodiscard]] bool describes_foreign_job(std::string_view name) noexcept;

} // namespace missive
