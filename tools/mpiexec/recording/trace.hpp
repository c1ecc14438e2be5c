#pragma once

#include "runtime/recording/records.hpp"
#include "runtime/startup/job.hpp"
#include "tools/mpiexec/recording/output_file.hpp"

namespace missive {

/// Writes the ranks' events as they come, in the Trace Event Format that Perfetto reads.
class trace_writer {
public:
  trace_writer(std::string path, const job_layout& layout);

  void add(int rank, const recording::report& news);

  /// Returns what to tell the user.
  [[nodiscard]] std::string finish();

private:
  void write(int rank, std::uint32_t thread, const recording::event& one);

  output_file file_;
  const job_layout& layout_;
  /// Times in the file count from here, since a double can't hold nanoseconds since 1970.
  std::int64_t start_;
  /// By rank, each as a JSON string.
  std::map<int, std::vector<std::string>> names_;
  std::uint64_t written_ = 0;
  std::uint64_t dropped_ = 0;
};

} // namespace missive
