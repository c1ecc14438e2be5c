#pragma once

// Catch2 is neither thread-safe nor cheap to build with a sanitizer, so these tests do without it.

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <random>
#include <source_location>
#include <span>
#include <string_view>
#include <vector>

namespace missive::test {

struct scenario {
  std::string_view name;
  void (*run)();
};

/// These need `MPI_THREAD_MULTIPLE`.
std::span<const scenario> stress_scenarios();
/// These need two ranks and background progress.
std::span<const scenario> progress_scenarios();

/// Ends the job unless `holds`.
void expect(bool holds, std::source_location where = std::source_location::current());

int rank();
int ranks();
/// The neighbours in a ring of all ranks.
int right();
int left();

/// Draws the same numbers wherever it is made with the same `purpose`, which the seed changes.
class dice {
public:
  explicit dice(int purpose);
  int below(int limit) { return static_cast<int>(engine_() % static_cast<unsigned>(limit)); }

private:
  std::minstd_rand engine_;
};

/// Calls `body` with each number below `count`, each in a thread of its own.
void in_threads(int count, const std::function<void(int)>& body);

using ints = std::vector<int>;

/// `count` numbers from `first` on.
ints series(int count, int first);

/// One rank tells another that something has happened, and that one waits for it, without calling
/// MPI.
void announce(std::string_view event);
void await(std::string_view event);

} // namespace missive::test
