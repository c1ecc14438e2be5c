#pragma once

// The phrases that reports are made of.

#include "runtime/diagnostics/testimony.hpp"

namespace missive {

/// "rank 3", or "ranks 0-2, 7", cut short if that would be long. `ranks` is sorted.
[[nodiscard]] std::string list_ranks(const std::vector<int>& ranks);

[[nodiscard]] std::string amount(std::uint64_t bytes);

/// Without the control characters that a name which the program chose may have.
[[nodiscard]] std::string printable(std::string text);

/// Null if the rank has not described that communicator.
[[nodiscard]] const diagnostics::team_note* find_team(const diagnostics::testimony& rank,
                                                      std::uint64_t context);
[[nodiscard]] std::string name_team(const diagnostics::testimony& rank, std::uint64_t context);

[[nodiscard]] std::string name_call(const diagnostics::wait_note& wait);

/// "from rank 1 with tag 7 on MPI_COMM_WORLD", with `direction` as its first word.
[[nodiscard]] std::string address(const diagnostics::testimony& rank, std::string_view direction,
                                  const diagnostics::message_note& note);

/// The receives or sends in `list` that a rank is taken to wait for: those of its calls if they
/// are known, or else all of the program's own.
[[nodiscard]] std::vector<diagnostics::message_note> awaited(const diagnostics::testimony& rank,
                                                             const diagnostics::message_list& list);

/// The communicators in whose collectives it waits, apart from that for finalizing.
[[nodiscard]] std::vector<const diagnostics::team_note*>
awaited_teams(const diagnostics::testimony& rank);

} // namespace missive
