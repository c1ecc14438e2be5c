#include "mpi_shim/environment/environment.hpp"

#include "mpi_shim/errors/handlers.hpp"
#include "runtime/instance.hpp"
#include "runtime/startup/environment.hpp"

#include <sys/utsname.h>

#include <bit>
#include <ctime>

namespace missive::mpi {
namespace {

double seconds(int (*read_clock)(clockid_t, timespec*)) noexcept {
  timespec time{};
  read_clock(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

} // namespace

std::size_t wanted_alignment(hints wishes) {
  constexpr std::size_t cache_line = 64;
  const std::optional<std::string> text = wishes.find("mpi_minimum_memory_alignment");
  if (!text)
    return cache_line;
  const std::size_t alignment = parse_number<std::size_t>(*text).value_or(0);
  if (!std::has_single_bit(alignment))
    reject(MPI_ERR_INFO_VALUE,
           "info sets mpi_minimum_memory_alignment to \"{}\", which is not a power of two", *text);
  return std::max(alignment, cache_line);
}

void abort_job(MPI_Comm /*comm*/, int code) {
  end_job(code, "the program called MPI_Abort");
}

int get_library_version(text_buffer version) {
  return version.write(format("Missive {} ({} ABI)", MISSIVE_VERSION, abi::name));
}

int get_processor_name(text_buffer name) {
  utsname system{};
  if (uname(&system) != 0)
    fail_with_errno("read the host's name");
  return name.write(system.nodename);
}

double wtime() noexcept {
  return seconds(clock_gettime);
}
double wtick() noexcept {
  return seconds(clock_getres);
}

void* alloc_mem(std::int64_t bytes, hints wishes) {
  return process.runtime->allocate_buffer(static_cast<std::size_t>(bytes),
                                          wanted_alignment(wishes));
}

void free_mem(void* address) {
  if (address != nullptr)
    process.runtime->free_buffer(address);
}

} // namespace missive::mpi
