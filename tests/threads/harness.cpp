// Usage: thread_tests stress|progress single|multiple SEED FOLDER [SCENARIO]
// The ranks signal each other with files in FOLDER, which must be empty.

#include "tests/threads/harness.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <thread>

namespace missive::test {
namespace {

int own_rank = 0;
int rank_count = 0;
unsigned seed = 0;
std::string folder;

std::string path_of(std::string_view event) {
  return folder + '/' + std::string(event);
}

void report(std::string_view line) {
  if (rank() == 0) {
    std::puts(std::string(line).c_str());
    std::fflush(stdout);
  }
}

} // namespace

void expect(bool holds, std::source_location where) {
  if (holds)
    return;
  std::fprintf(stderr, "%s:%u: failed on rank %d with seed %u\n", where.file_name(), where.line(),
               own_rank, seed);
  std::_Exit(EXIT_FAILURE);
}

int rank() {
  return own_rank;
}
int ranks() {
  return rank_count;
}
int right() {
  return (rank() + 1) % ranks();
}
int left() {
  return (rank() + ranks() - 1) % ranks();
}

dice::dice(int purpose) {
  std::seed_seq seeds{seed, static_cast<unsigned>(purpose)};
  engine_.seed(seeds);
}

void in_threads(int count, const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int thread = 0; thread < count; ++thread)
    threads.emplace_back(std::cref(body), thread);
}

ints series(int count, int first) {
  ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

void announce(std::string_view event) {
  expect(::close(::open(path_of(event).c_str(), O_CREAT | O_EXCL | O_WRONLY, 0600)) == 0);
}

void await(std::string_view event) {
  while (::unlink(path_of(event).c_str()) != 0)
    ::usleep(1000);
}

} // namespace missive::test

int main(int argc, char** argv) {
  using namespace missive::test;
  const std::vector<std::string_view> words(argv, argv + argc);
  expect(argc == 5 || argc == 6);
  seed = std::stoul(argv[3]);
  folder = words[4];
  int provided = 0;
  MPI_Init_thread(&argc, &argv, words[2] == "single" ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE,
                  &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  Dl_info library{};
  expect(::dladdr(::dlsym(RTLD_DEFAULT, "PMPI_Init"), &library) != 0);
  report(library.dli_fname);

  for (const auto& [name, run] : words[1] == "stress" ? stress_scenarios() : progress_scenarios()) {
    if (argc == 6 && name != words[5])
      continue;
    report(name);
    run();
    MPI_Barrier(MPI_COMM_WORLD);
  }
  report("passed");
  return MPI_Finalize();
}
