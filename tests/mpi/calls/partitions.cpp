#include "tests/mpi/support.hpp"

#include <array>

namespace missive::test {
namespace {

/// A partitioned send to the right and a receive from the left.
struct ring {
  ring(MPI_Comm comm, const ints& out, int send_partitions, ints& in, int receive_partitions) {
    MPI_Psend_init(out.data(), send_partitions, std::ssize(out) / send_partitions, MPI_INT, right(),
                   7, comm, MPI_INFO_NULL, &send());
    MPI_Precv_init(in.data(), receive_partitions, std::ssize(in) / receive_partitions, MPI_INT,
                   left(), 7, comm, MPI_INFO_NULL, &receive());
  }
  ring(const ring&) = delete;
  ring& operator=(const ring&) = delete;
  ~ring() {
    for (MPI_Request& each : requests)
      MPI_Request_free(&each);
  }

  MPI_Request& send() { return requests[0]; }
  MPI_Request& receive() { return requests[1]; }
  void start() { MPI_Startall(2, requests.data()); }
  void wait() { MPI_Waitall(2, requests.data(), statuses.data()); }

  bool has_arrived(int partition) {
    int flag = -1;
    MPI_Parrived(receive(), partition, &flag);
    return flag != 0;
  }

  std::array<MPI_Request, 2> requests{};
  std::array<MPI_Status, 2> statuses{};
};

TEST_CASE("the two ends of a partitioned transfer divide it as they like, round after round") {
  const auto [count, senders, receivers] = GENERATE(table<int, int, int>(
      {{0, 3, 2}, {561, 33, 17}, {561, 1, 561}, {70'000, 70'000, 7}, {300'000, 3, 100}}));
  CAPTURE(count, senders, receivers);
  ints out(count);
  ints in(count);
  ring ends(MPI_COMM_WORLD, out, senders, in, receivers);
  CHECK(ends.has_arrived(0));
  for (int round = 0; round < 3; ++round) {
    ends.start();
    std::iota(out.begin(), out.end(), rank_in() + round);
    if (round == 0)
      MPI_Pready_range(0, senders - 1, ends.send());
    else if (round == 1)
      MPI_Pready_list(senders, series(senders).data(), ends.send());
    else
      for (int partition = senders - 1; partition >= 0; --partition)
        MPI_Pready(partition, ends.send());
    ends.wait();
    REQUIRE(in == series(count, left() + round));
    CHECK(ends.statuses[1].MPI_SOURCE == left());
    CHECK(ends.statuses[1].MPI_TAG == 7);
    CHECK(count_of(ends.statuses[1]) == count);
  }
}

TEST_CASE("a partition arrives before the others are ready") {
  const ints out = series(12);
  ints in(12, -1);
  ring ends(MPI_COMM_WORLD, out, 4, in, 2);
  ends.start();
  MPI_Pready_range(1, 3, ends.send());
  while (!ends.has_arrived(1)) {
  }
  CHECK(ints(in.begin() + 6, in.end()) == series(6, 6));
  CHECK(!ends.has_arrived(0));
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Pready(0, ends.send());
  ends.wait();
  CHECK(in == out);
}

TEST_CASE("partitioned transfers match in the order of their creation, and match nothing else") {
  const scratch_comm comm;
  const std::array out{series(4, 10), series(4, 20)};
  std::array in{ints(4), ints(4)};
  int ordinary = 0;
  MPI_Request wildcard = MPI_REQUEST_NULL;
  MPI_Irecv(&ordinary, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &wildcard);
  {
    const ring never_started(comm, out[0], 1, in[1], 1);
  }
  ring first(comm, out[0], 2, in[0], 2);
  ring second(comm, out[1], 2, in[1], 2);
  for (MPI_Request* each : {&second.send(), &first.receive(), &first.send(), &second.receive()})
    MPI_Start(each);
  for (ring* each : {&second, &first})
    MPI_Pready_range(0, 1, each->send());
  first.wait();
  second.wait();
  CHECK(in == out);
  const int answer = 42;
  MPI_Send(&answer, 1, MPI_INT, right(), 7, comm);
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
  CHECK(ordinary == answer);
}

TEST_CASE("partitions may end inside an element of the receiver's datatype") {
  // Six ints are two triples, and two are not.
  const int partitions = GENERATE(2, 6);
  MPI_Datatype triple = MPI_DATATYPE_NULL;
  MPI_Type_vector(3, 1, 2, MPI_INT, &triple);
  MPI_Type_commit(&triple);
  const ints out = series(12, 1);
  ints in(20);
  std::array<MPI_Request, 2> requests{};
  MPI_Psend_init(out.data(), partitions, 12 / partitions, MPI_INT, right(), 0, MPI_COMM_WORLD,
                 MPI_INFO_NULL, requests.data());
  MPI_Precv_init(in.data(), 2, 2, triple, left(), 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
  MPI_Type_free(&triple);
  for (int round = 0; round < 2; ++round) {
    in.assign(20, 0);
    MPI_Startall(2, requests.data());
    MPI_Pready_range(0, partitions - 1, requests[0]);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    CHECK(in == ints{1, 0, 2, 0, 3, 4, 0, 5, 0, 6, 7, 0, 8, 0, 9, 10, 0, 11, 0, 12});
  }
  for (MPI_Request& each : requests)
    MPI_Request_free(&each);
}

TEST_CASE("a partitioned transfer with MPI_PROC_NULL is complete at once") {
  int value = 0;
  MPI_Request receive = MPI_REQUEST_NULL;
  MPI_Precv_init(&value, 1, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &receive);
  MPI_Start(&receive);
  MPI_Status status;
  MPI_Wait(&receive, &status);
  CHECK(status.MPI_SOURCE == MPI_PROC_NULL);
  MPI_Request_free(&receive);
}

TEST_CASE("misuse of a partitioned transfer is refused, and spoils nothing") {
  const scratch_comm comm;
  const ints out = series(8);
  ints in(6);
  MPI_Request none = MPI_REQUEST_NULL;
  CHECK_FAILS(
      MPI_Precv_init(in.data(), 1, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_INFO_NULL, &none),
      MPI_ERR_RANK, "source");
  CHECK_FAILS(MPI_Psend_init(out.data(), -1, 1, MPI_INT, 0, 0, comm, MPI_INFO_NULL, &none),
              MPI_ERR_ARG, "partitions");
  ring ends(comm, out, 4, in, 2);
  CHECK_FAILS(MPI_Pready(0, ends.send()), MPI_ERR_ARG, "hasn't been started");
  ends.start();
  MPI_Pready(2, ends.send());
  CHECK_FAILS(MPI_Pready_range(0, 3, ends.send()), MPI_ERR_ARG, "partition 2 is ready already");
  CHECK_FAILS(MPI_Pready_range(1, 0, ends.send()), MPI_ERR_ARG, "partition_low");
  CHECK_FAILS(MPI_Pready_list(2, ints{0, 4}.data(), ends.send()), MPI_ERR_ARG, "no partition 4");
  CHECK_FAILS(MPI_Pready(0, ends.receive()), MPI_ERR_REQUEST, "not from MPI_Psend_init");
  CHECK_FAILS(MPI_Cancel(&ends.send()), MPI_ERR_REQUEST, "can't be cancelled");
  MPI_Pready_list(3, ints{3, 0, 1}.data(), ends.send());
  CHECK_FAILS(MPI_Wait(&ends.receive(), MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "longer");
  MPI_Wait(&ends.send(), MPI_STATUS_IGNORE);
  CHECK(in == series(6));
}

} // namespace
} // namespace missive::test
