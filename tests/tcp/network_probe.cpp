// Usage: network_probe SCENARIO [FILE]
// A scenario that goes wrong hangs, or exits with 1. FILE lets ranks signal without MPI.

#include <mpi.h>

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <vector>

namespace {

int rank = 0;
int size = 0;
const char* signal_file = "";

void require(bool holds) {
  if (!holds)
    MPI_Abort(MPI_COMM_WORLD, 1);
}

void say(long number) {
  std::printf("%ld\n", number);
  std::fflush(stdout);
}

void give_signal() {
  require(std::ofstream(signal_file).good());
}

void compute_until_signal() {
  while (::access(signal_file, F_OK) != 0)
    ::usleep(1000);
}

void send(const std::vector<int>& data, int to) {
  MPI_Send(data.data(), static_cast<int>(data.size()), MPI_INT, to, 0, MPI_COMM_WORLD);
}

void expect(const std::vector<int>& expected, int from) {
  std::vector<int> data(expected.size(), -1);
  MPI_Recv(data.data(), static_cast<int>(data.size()), MPI_INT, from, 0, MPI_COMM_WORLD,
           MPI_STATUS_IGNORE);
  require(data == expected);
}

long private_kibibytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "RssAnon:") {
  }
  long value = 0;
  status >> value;
  return value;
}

/// Prints the rank, the size, its IP connections, its private memory, and where it listens.
void report() {
  int connections = 0;
  std::string doors;
  MPI_Barrier(MPI_COMM_WORLD);
  for (int file = 0; file < 1024; ++file) {
    sockaddr_in6 own{};
    socklen_t length = sizeof own;
    if (::getsockname(file, reinterpret_cast<sockaddr*>(&own), &length) != 0 ||
        (own.sin6_family != AF_INET && own.sin6_family != AF_INET6))
      continue;
    int listens = 0;
    length = sizeof listens;
    ::getsockopt(file, SOL_SOCKET, SO_ACCEPTCONN, &listens, &length);
    std::array<char, INET6_ADDRSTRLEN> text{};
    // An IPv4 address lies where IPv6 has its flow label.
    const void* address =
        own.sin6_family == AF_INET ? static_cast<void*>(&own.sin6_flowinfo) : &own.sin6_addr;
    if (listens != 0)
      doors.append(" ").append(::inet_ntop(own.sin6_family, address, text.data(), text.size()));
    else
      ++connections;
  }
  std::printf("%d %d %d %ld%s\n", rank, size, connections, private_kibibytes(), doors.c_str());
}

/// The blocks are long enough that each goes straight to its rank.
void alltoall() {
  constexpr int block = 3000;
  std::vector<int> data(std::size_t{block} * size);
  std::vector<int> received(data.size());
  for (int index = 0; index < block * size; ++index)
    data[index] = (rank * size) + (index / block);
  MPI_Alltoall(data.data(), block, MPI_INT, received.data(), block, MPI_INT, MPI_COMM_WORLD);
  for (int index = 0; index < block * size; ++index)
    require(received[index] == (index / block * size) + rank);
  report();
}

/// Rank 0 teaches the transport to expect bursts, and makes no call after the last.
void burst() {
  for (int round = 0; round <= 30; ++round) {
    for (int number = 0; number < 50; ++number)
      rank == 0 ? send({number}, 1) : expect({number}, 0);
    if (round < 30)
      rank == 0 ? expect({round}, 1) : send({round}, 0);
  }
  rank == 0 ? compute_until_signal() : give_signal();
}

/// A large message finishes although rank 1, its sender or its receiver, makes no call.
void overlap(bool sender_computes) {
  const std::vector<int> data(8'000'000, 7);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    sender_computes ? expect(data, 1) : send(data, 1);
    return give_signal();
  }
  std::vector<int> own = sender_computes ? data : std::vector<int>(data.size());
  MPI_Request request = MPI_REQUEST_NULL;
  const int count = static_cast<int>(own.size());
  if (sender_computes)
    MPI_Isend(own.data(), count, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
  else
    MPI_Irecv(own.data(), count, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
  compute_until_signal();
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  require(own == data);
}

/// Rank 1 prints its process id and stops, while rank 0 sends more than the sockets hold.
void stop() {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) {
    say(::getpid());
    std::raise(SIGSTOP);
  }
  for (int number = 0; number < 300; ++number)
    rank == 0 ? send(std::vector(25'000, number), 1) : expect(std::vector(25'000, number), 0);
}

/// Prints a line once data flows from rank 1 to rank 0, which it then does for ever.
void flow() {
  const std::vector<int> data(1'000'000, 7);
  for (int round = 0;; ++round) {
    rank == 0 ? expect(data, 1) : send(data, 0);
    if (round == 1 && rank == 0)
      say(1);
  }
}

/// Rank 0 prints a line, and both wait for ever.
void idle() {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0)
    say(1);
  expect({0}, 1 - rank);
}

/// Every rank finalizes with messages on their way to it that it will never receive.
void litter() {
  for (int number = 0; number < 100; ++number)
    send(std::vector<int>(3000), (rank + 1 + (number % (size - 1))) % size);
}

} // namespace

int main(int count, char** words) {
  const std::map<std::string, void (*)()> scenarios{
      {"report", report},
      {"alltoall", alltoall},
      {"burst", burst},
      {"sender_computes", [] { overlap(true); }},
      {"receiver_computes", [] { overlap(false); }},
      {"stop", stop},
      {"flow", flow},
      {"idle", idle},
      {"litter", litter},
  };
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  signal_file = words[count - 1];
  scenarios.at(words[1])();
  MPI_Finalize();
}
