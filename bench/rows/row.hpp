#pragma once

#include "bench/rows/world.hpp"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace missive::bench {

/// Where a row's buffers come from.
enum class memory_kind : std::uint8_t { heap, mpi, shared };

enum class call_form : std::uint8_t { blocking, nonblocking, persistent };

/// What the command line says of a row.
struct parameters {
  /// Bytes for a transfer, otherwise the number of threads or of pending messages.
  std::size_t size = 0;
  memory_kind memory = memory_kind::heap;
  bool unaligned = false;
  /// Write the send buffer before each use, and read what arrived.
  bool fresh = false;
  /// For the rows whose names begin with a capital.
  call_form form = call_form::blocking;
  /// For a row that paces itself.
  double sample_seconds = 0;
};

/// One thing to time. Every rank makes the same calls.
class row {
public:
  row() = default;
  row(const row&) = delete;
  row& operator=(const row&) = delete;
  virtual ~row() = default;

  /// Fills the send buffers with data that depends on `stamp`, which differs in each sample.
  virtual void prepare(std::uint64_t /*stamp*/) {}

  /// Returns the seconds that one operation took, on average over `iterations`.
  virtual double run(long iterations) = 0;

  /// Whether `run` ignores `iterations`, and goes on for a sample's time.
  [[nodiscard]] virtual bool paces_itself() const { return false; }

  /// Whether this rank holds what it should after `prepare(stamp)` and `run`.
  [[nodiscard]] virtual bool check(std::uint64_t stamp) = 0;

protected:
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }
  /// The other rank of a row for two.
  [[nodiscard]] int peer() const { return 1 - rank_; }

private:
  int rank_ = world_rank();
  int ranks_ = world_size();
};

using row_pointer = std::unique_ptr<row>;

inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The mean seconds that a call of `step` takes.
template <class Step>
double time_each(long iterations, Step step) {
  const double start = now();
  for (long done = 0; done < iterations; ++done)
    step();
  return (now() - start) / static_cast<double>(iterations);
}

} // namespace missive::bench
