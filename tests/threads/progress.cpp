// Rank 1 starts something and then makes no MPI call until rank 0 says that it has finished.

#include "tests/threads/harness.hpp"

#include <dirent.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <fstream>
#include <string>
#include <thread>

namespace missive::test {
namespace {

using requests = std::vector<MPI_Request>;

void wait_all(requests& pending) {
  MPI_Waitall(static_cast<int>(pending.size()), pending.data(), MPI_STATUSES_IGNORE);
}

/// Both ranks `start`, each in turn being the first, and only rank 0 goes on calling MPI.
void finishes_unattended(const std::function<void(requests&)>& start,
                         const std::function<bool()>& is_right) {
  for (const int first : {0, 1}) {
    requests pending;
    if (rank() != first)
      await("started");
    start(pending);
    if (rank() == first)
      announce("started");
    if (rank() == 1)
      await("finished");
    wait_all(pending);
    if (rank() == 0)
      announce("finished");
    expect(is_right());
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

void check_transfers(int sender, int messages, int length, decltype(MPI_Isend)* send) {
  const ints expected = series(messages * length, 1);
  ints data;
  const auto start = [&](requests& pending) {
    data = rank() == sender ? expected : ints(expected.size());
    for (int* place = data.data(); place != data.data() + data.size(); place += length) {
      if (rank() == sender)
        send(place, length, MPI_INT, right(), 0, MPI_COMM_WORLD, &pending.emplace_back());
      else
        MPI_Irecv(place, length, MPI_INT, left(), 0, MPI_COMM_WORLD, &pending.emplace_back());
    }
  };
  finishes_unattended(start, [&] { return data == expected; });
}

/// The sizes go through the channel and through the kernel.
void rendezvous() {
  for (const int sender : {0, 1})
    for (const int length : {1, 300'000, 1'500'000})
      check_transfers(sender, 1, length, MPI_Issend);
}

void backlog() {
  for (const int sender : {0, 1})
    check_transfers(sender, 5000, 100, MPI_Isend);
}

void check_iallreduce(int length, MPI_Op op) {
  ints sums;
  const auto start = [&](requests& pending) {
    sums.assign(length, rank() + 1);
    MPI_Iallreduce(MPI_IN_PLACE, sums.data(), length, MPI_INT, op, MPI_COMM_WORLD,
                   &pending.emplace_back());
  };
  finishes_unattended(start, [&] { return sums == ints(length, 3); });
}

constexpr int five_megabytes = 5'000'000 / sizeof(int);

void iallreduce() {
  for (const int length : {1, five_megabytes})
    check_iallreduce(length, MPI_SUM);
}

void partitioned_receive() {
  constexpr int length = 300'000;
  ints data;
  MPI_Request request = MPI_REQUEST_NULL;
  const auto start = [&](requests& pending) {
    data.assign(length, 1 - rank());
    if (rank() == 0)
      MPI_Psend_init(data.data(), 1, length, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                     &request);
    else
      MPI_Precv_init(data.data(), 1, length, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                     &request);
    MPI_Start(&pending.emplace_back(request));
    if (rank() == 0)
      MPI_Pready(0, request);
  };
  finishes_unattended(start, [&] {
    MPI_Request_free(&request);
    return data == ints(length, 1);
  });
}

const std::thread::id main_thread = std::this_thread::get_id();
std::atomic<int> calls_in_main_thread;
std::atomic<int> calls_elsewhere;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the type.
void add(void* terms, void* sums, int* count, MPI_Datatype* /*type*/) {
  ++(std::this_thread::get_id() == main_thread ? calls_in_main_thread : calls_elsewhere);
  for (int index = 0; index < *count; ++index)
    static_cast<int*>(sums)[index] += static_cast<const int*>(terms)[index];
}

void user_function() {
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(add, 1, &op);
  int level = 0;
  MPI_Query_thread(&level);
  if (level == MPI_THREAD_MULTIPLE) {
    check_iallreduce(five_megabytes, op);
  } else {
    ints sums(five_megabytes, 1);
    requests pending(1);
    MPI_Iallreduce(MPI_IN_PLACE, sums.data(), five_megabytes, MPI_INT, op, MPI_COMM_WORLD,
                   pending.data());
    // Time for the background thread to do wrong.
    ::usleep(200'000);
    wait_all(pending);
    expect(sums == ints(five_megabytes, 2) && calls_in_main_thread > 0 && calls_elsewhere == 0);
  }
  MPI_Op_free(&op);
}

/// The lines of the background thread's status that count its context switches.
std::string background_switches() {
  std::string counts;
  DIR* const tasks = ::opendir("/proc/self/task");
  expect(tasks != nullptr);
  while (const dirent* const task = ::readdir(tasks)) {
    std::ifstream status(std::string("/proc/self/task/") + task->d_name + "/status");
    std::string line;
    if (std::getline(status, line) && line == "Name:\tmissive")
      while (std::getline(status, line))
        if (line.find("ctxt_switches") != std::string::npos)
          counts += line;
  }
  ::closedir(tasks);
  expect(!counts.empty());
  return counts;
}

/// Not even a pending receive and a pending collective keep the background thread awake.
void idle() {
  requests pending(2, MPI_REQUEST_NULL);
  if (rank() == 0) {
    await("asleep");
    MPI_Send(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
  } else {
    MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &pending[1]);
  }
  MPI_Ibarrier(MPI_COMM_WORLD, pending.data());
  if (rank() == 1) {
    // It takes some time to settle. One that wakes by a timer never does.
    for (std::string before; before != background_switches(); ::usleep(300'000))
      before = background_switches();
    announce("asleep");
  }
  wait_all(pending);
}

} // namespace

std::span<const scenario> progress_scenarios() {
  static constexpr auto table = std::to_array<scenario>({
      {"rendezvous", rendezvous},
      {"backlog", backlog},
      {"iallreduce", iallreduce},
      {"partitioned_receive", partitioned_receive},
      {"user_function", user_function},
      {"idle", idle},
  });
  return table;
}

} // namespace missive::test
