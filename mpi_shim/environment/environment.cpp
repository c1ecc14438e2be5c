#include "mpi_shim/environment/environment.hpp"

#include "mpi_shim/communicators/communicators.hpp"
#include "runtime/instance.hpp"

#include <pthread.h>
#include <sys/utsname.h>

#include <bit>
#include <charconv>
#include <ctime>

namespace missive::mpi {
namespace {

pthread_t main_thread;

double seconds(int (*read_clock)(clockid_t, timespec*)) noexcept {
  timespec time{};
  read_clock(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

std::size_t wanted_alignment(hints wishes) {
  constexpr std::size_t cache_line = 64;
  const std::optional<std::string> text = wishes.find("mpi_minimum_memory_alignment");
  if (!text)
    return cache_line;
  std::size_t alignment = 0;
  const char* const end = text->data() + text->size();
  if (std::from_chars(text->data(), end, alignment).ptr != end || !std::has_single_bit(alignment))
    reject(MPI_ERR_INFO_VALUE,
           "info sets mpi_minimum_memory_alignment to \"{}\", which is not a power of two", *text);
  return std::max(alignment, cache_line);
}

} // namespace

void reject_not_running() {
  reject(MPI_ERR_OTHER, "called {}", finalized() ? "after MPI_Finalize" : "before MPI_Init");
}

const char* thread_level_name(int level) {
  switch (level) {
  case MPI_THREAD_SINGLE:
    return "MPI_THREAD_SINGLE";
  case MPI_THREAD_FUNNELED:
    return "MPI_THREAD_FUNNELED";
  case MPI_THREAD_SERIALIZED:
    return "MPI_THREAD_SERIALIZED";
  case MPI_THREAD_MULTIPLE:
    return "MPI_THREAD_MULTIPLE";
  default:
    reject(MPI_ERR_ARG, "required is {}, which is not a thread level", level);
  }
}

void init(int* argc, char*** argv) {
  static_cast<void>(init_thread(argc, argv, MPI_THREAD_SINGLE));
}

int init_thread(int* /*argc*/, char*** /*argv*/, int level) {
  if (finalized())
    reject_not_running();
  if (initialized())
    reject(MPI_ERR_OTHER, "MPI is already initialized");
  thread_level_name(level);
  instance& runtime = instance::acquire(level == MPI_THREAD_MULTIPLE);
  process.runtime = &runtime;
  process.actor = &runtime.actor();
  process.thread_level = level;
  main_thread = pthread_self();
  open_predefined_communicators(runtime);
  process.stage.store(lifetime::running, std::memory_order_release);
  return level;
}

void finalize() {
  // Libraries clean up in these callbacks, so all of MPI must still work.
  for (const MPI_Comm comm : {MPI_COMM_SELF, MPI_COMM_WORLD})
    delete_attributes(to_object<comm_object>({comm, "comm"}));
  // This serves buffered sends and freed requests until every rank has come here, and so has
  // received what it wanted. Waiting for them instead would hang on an unmatched message.
  process.runtime->release();
  handle_table<comm_object>::withdraw_all();
  process.stage.store(lifetime::finalized, std::memory_order_release);
}

void abort_job(MPI_Comm /*comm*/, int code) {
  end_job(code, "the program called MPI_Abort");
}

bool is_thread_main() {
  return pthread_equal(pthread_self(), main_thread) != 0;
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
