#pragma once

#include "tools/mpiexec/assignment.hpp"
#include "tools/mpiexec/recording/profile.hpp"
#include "tools/mpiexec/recording/trace.hpp"

#include <optional>

namespace missive {

/// Takes what the ranks record, for --profile and --trace.
class recorder {
public:
  /// Opens the files, so that a job whose records would be lost never starts.
  explicit recorder(const assignment& job);

  [[nodiscard]] bool is_wanted() const noexcept { return profile_ || trace_; }

  /// A rank's reports come in pieces, and an empty one ends each.
  void take(int rank, std::string_view piece);

  /// Completes the files, and tells the user. Returns false if one couldn't be written.
  [[nodiscard]] bool finish();

private:
  std::optional<profile_writer> profile_;
  std::optional<trace_writer> trace_;
  std::map<int, std::string> unfinished_;
};

} // namespace missive
