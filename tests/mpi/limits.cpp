// Huge messages, floods and the like, between two ranks. Each case runs in a job of its own,
// because the peak of a process's memory can't be reset.

#include "tests/mpi/support.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <memory>

using namespace missive::test;

namespace {

constexpr int million = 1'000'000;

void check_peak_memory() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  CHECK(usage.ru_maxrss < 100L * 1024);
}

/// Receives numbered messages with tag 0, and returns whether they came in order.
bool receive_numbered(int messages, int length) {
  ints message(length);
  bool in_order = true;
  for (int number = 0; number < messages; ++number) {
    MPI_Recv(message.data(), length, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    in_order &= message.front() == number;
  }
  return in_order;
}

} // namespace

TEST_CASE("huge_message") {
  constexpr std::size_t words = (std::size_t{1} << 28) + 1001;
  constexpr MPI_Count bytes = words * sizeof(std::uint64_t);
  static_assert(bytes > INT32_MAX);
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would touch 2 GiB once more.
  const auto memory = std::make_unique_for_overwrite<std::uint64_t[]>(words);
  // Only some words carry a mark, so that the sender's other pages stay untouched.
  constexpr std::size_t step = 100'003;
  if (rank_in() == 0) {
    for (std::size_t index = 0; index < words; index += step)
      memory[words - 1 - index] = index + 1;
    MPI_Send_c(memory.get(), bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    return;
  }
  MPI_Status status;
  MPI_Recv_c(memory.get(), bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
  MPI_Count received = 0;
  MPI_Get_count_c(&status, MPI_BYTE, &received);
  CHECK(received == bytes);
  CHECK(count_of(status, MPI_BYTE) == MPI_UNDEFINED);
  std::size_t wrong = 0;
  for (std::size_t index = 0; index < words; index += step)
    wrong += memory[words - 1 - index] != index + 1;
  CHECK(wrong == 0);
}

TEST_CASE("blocking_flood") {
  constexpr int length = 64;
  if (rank_in() == 0) {
    ints message(length);
    for (int number = 0; number < million; ++number) {
      message.front() = number;
      MPI_Send(message.data(), length, MPI_INT, 1, 0, MPI_COMM_WORLD);
    }
  } else {
    // Takes in all that it is sent, but receives nothing.
    for (const double start = MPI_Wtime(); MPI_Wtime() - start < 1;) {
      int found = 0;
      MPI_Iprobe(0, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    CHECK(receive_numbered(million, length));
  }
  check_peak_memory();
}

TEST_CASE("nonblocking_flood") {
  if (rank_in() == 0) {
    const ints numbers = series(million);
    std::vector<MPI_Request> requests(million);
    for (const int& number : numbers)
      MPI_Isend(&number, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[number]);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Waitall(million, requests.data(), MPI_STATUSES_IGNORE);
  } else {
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(receive_numbered(million, 1));
    // The sender's memory is that of the million requests that it asked for.
    check_peak_memory();
  }
}

TEST_CASE("many_allocations") {
  // More than a process may have mappings.
  std::vector<void*> buffers(70'000);
  for (void*& memory : buffers)
    MPI_Alloc_mem(140'000, MPI_INFO_NULL, static_cast<void*>(&memory));
  std::ranges::sort(buffers);
  CHECK(std::ranges::adjacent_find(buffers) == buffers.end());
  for (void* memory : buffers)
    MPI_Free_mem(memory);
}

TEST_CASE("last_message_first") {
  constexpr int messages = 100'000;
  // Together far more than the receiver may hold.
  constexpr int length = 500;
  const ints numbers = series(messages + length);
  if (rank_in() == 0) {
    std::vector<MPI_Request> requests(messages);
    for (int tag = 0; tag < messages; ++tag)
      MPI_Isend(&numbers[tag], length, MPI_INT, 1, tag, MPI_COMM_WORLD, &requests[tag]);
    MPI_Waitall(messages, requests.data(), MPI_STATUSES_IGNORE);
  } else {
    ints message(length);
    int wrong = 0;
    for (int tag = messages - 1; tag >= 0; --tag) {
      MPI_Recv(message.data(), length, MPI_INT, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      wrong += message.front() != tag || message.back() != tag + length - 1;
    }
    CHECK(wrong == 0);
  }
  check_peak_memory();
}
