// Times the rows named on the command line, under any MPI.

#include "bench/rows/catalog.hpp"
#include "bench/rows/sampler.hpp"

#include <getopt.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace missive::bench {
namespace {

constexpr const char* usage = R"(usage: mpiexec -n RANKS rows [OPTION...] [ROW...]
Prints each row's median microseconds. With no row, the job only starts and ends.

  --samples N       samples a row (15)
  --milliseconds T  length of a sample (4)
  --far-above T     a cache-line hop of more microseconds than this is far (0.13)
  --raw             print every sample, for bench/compare

A ROW is NAME[:SIZE][:unaligned][:fresh][:allocmem][:nonblocking|:persistent].
The names, with their default sizes:
)";

struct command_line {
  sampling plan;
  double far_above = 0.13;
  bool raw = false;
  bool help = false;
  std::vector<row_request> rows;
  int thread_level = MPI_THREAD_SINGLE;
};

double positive_number(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (*end == '\0' && number > 0 && number <= 1e6)
    return number;
  throw std::invalid_argument("'" + text + "' is not a positive number up to a million");
}

command_line parse_command_line(int argc, char** argv) {
  static constexpr auto options = std::to_array<option>({
      {"samples", required_argument, nullptr, 's'},
      {"milliseconds", required_argument, nullptr, 'm'},
      {"far-above", required_argument, nullptr, 'f'},
      {"raw", no_argument, nullptr, 'r'},
      {"help", no_argument, nullptr, 'h'},
      {},
  });
  command_line asked;
  for (int letter = 0; (letter = getopt_long(argc, argv, "h", options.data(), nullptr)) != -1;) {
    if (letter == 's')
      asked.plan.samples = std::max(1, static_cast<int>(positive_number(optarg)));
    else if (letter == 'm')
      asked.plan.seconds_each = positive_number(optarg) / 1000;
    else if (letter == 'f')
      asked.far_above = positive_number(optarg);
    else if (letter == 'r')
      asked.raw = true;
    else if (letter == 'h')
      asked.help = true;
    else
      throw std::invalid_argument("--help lists the options");
  }
  for (int index = optind; index < argc; ++index) {
    row_request& request = asked.rows.emplace_back(parse_row(argv[index]));
    request.given.sample_seconds = asked.plan.seconds_each;
    asked.thread_level = std::max(asked.thread_level, request.kind->thread_level);
  }
  return asked;
}

void print_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  std::string line = version.data();
  line.resize(std::min(line.size(), line.find_first_of(",\n")));
  std::ranges::replace(line, '\t', ' ');
  std::printf("library\t%s\nranks\t%d\n", line.c_str(), world_size());
  std::fflush(stdout);
}

void print_raw(const char* name, const measurement& result) {
  for (const auto& [time, before, after] : result.samples)
    std::printf("sample\t%s\t%.6g\t%.4g\t%.4g\n", name, time, before, after);
  std::printf("%s\t%s\n", result.data_right ? "right" : "wrong", name);
}

void print_median(const char* kind, std::vector<double>& times) {
  if (times.empty())
    return;
  std::ranges::sort(times);
  std::printf("  %s %9.4g us (%2zu)", kind, times[times.size() / 2], times.size());
}

void print_medians(const char* name, const measurement& result, double far_above) {
  std::vector<double> near;
  std::vector<double> far;
  std::vector<double> unprobed;
  std::vector<double> mixed;
  for (const auto& [time, before, after] : result.samples) {
    if (before == 0)
      unprobed.push_back(time);
    else if ((before > far_above) != (after > far_above))
      mixed.push_back(time);
    else
      (before > far_above ? far : near).push_back(time);
  }
  std::printf("%-32s", name);
  print_median("near", near);
  print_median("far ", far);
  print_median("any ", unprobed);
  if (!mixed.empty())
    std::printf("  %zu discarded", mixed.size());
  std::puts(result.data_right ? "" : "  WRONG DATA");
}

/// Returns whether all data arrived right.
bool run_rows(const command_line& asked) {
  for (const auto& [text, kind, given] : asked.rows)
    if (kind->ranks != any_ranks && kind->ranks != world_size())
      throw std::invalid_argument(text + " needs a job of " + std::to_string(kind->ranks));
  hop_probe probe;
  bool all_right = true;
  for (const auto& [text, kind, given] : asked.rows) {
    const measurement result = measure(*kind->make(given), probe, asked.plan);
    all_right = all_right && result.data_right;
    if (world_rank() != 0)
      continue;
    if (asked.raw)
      print_raw(text.c_str(), result);
    else
      print_medians(text.c_str(), result, asked.far_above);
    std::fflush(stdout);
  }
  return all_right;
}

int run_program(int argc, char** argv) {
  const command_line asked = parse_command_line(argc, argv);
  if (asked.help) {
    std::fputs(usage, stdout);
    print_catalog();
    return EXIT_SUCCESS;
  }
  int provided = MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, asked.thread_level, &provided);
  if (provided < asked.thread_level)
    throw std::runtime_error("this MPI doesn't provide MPI_THREAD_MULTIPLE");
  if (world_max(world_rank()) != world_size() - 1)
    throw std::runtime_error("the first allreduce gave a wrong result");
  if (world_rank() == 0)
    print_library();
  const bool all_right = asked.rows.empty() || run_rows(asked);
  MPI_Finalize();
  return all_right || asked.raw ? EXIT_SUCCESS : EXIT_FAILURE;
}

} // namespace
} // namespace missive::bench

int main(int argc, char** argv) {
  try {
    return missive::bench::run_program(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "rows: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
