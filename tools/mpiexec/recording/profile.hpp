#pragma once

#include "runtime/recording/records.hpp"
#include "runtime/startup/job.hpp"
#include "tools/mpiexec/recording/output_file.hpp"

#include <set>

namespace missive {

/// Adds up the ranks' totals, and writes the page. In a large job, neighbouring ranks share a row.
class profile_writer {
public:
  profile_writer(std::string path, const job_layout& layout, std::string command);

  void add(int rank, const recording::totals& sums);

  /// Returns what to tell the user.
  [[nodiscard]] std::string finish();

private:
  /// Where the threads of some ranks spent their lives.
  struct time_split {
    std::uint64_t computing = 0;
    std::uint64_t communicating = 0;
    std::uint64_t waiting = 0;
  };

  struct activity {
    recording::tally all;
    /// The time in each row.
    std::map<int, std::uint64_t> by_row;
  };

  [[nodiscard]] std::string page_data() const;
  [[nodiscard]] std::string summary() const;

  output_file file_;
  const job_layout& layout_;
  std::string command_;
  int ranks_a_row_;
  std::set<int> reporters_;
  std::vector<time_split> rows_;
  std::map<std::string, activity> calls_;
  std::map<std::string, activity> handlers_;
  std::map<std::pair<int, int>, recording::traffic> between_rows_;
  std::map<std::uint8_t, recording::traffic> by_size_;
  std::map<std::string, recording::traffic> by_transport_;
};

} // namespace missive
