#include "tests/mpi/support.hpp"

using namespace missive::test;

namespace {

/// Attaches an automatic buffer while it lasts.
struct automatic_buffer {
  automatic_buffer() { MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0); }
  ~automatic_buffer() {
    void* address = nullptr;
    int size = 0;
    MPI_Buffer_detach(static_cast<void*>(&address), &size);
  }
};

void check_status(const MPI_Status& status, int source, int tag, int count) {
  CHECK(status.MPI_SOURCE == source);
  CHECK(status.MPI_TAG == tag);
  CHECK(count_of(status) == count);
}

} // namespace

TEMPLATE_TEST_CASE("every send mode delivers in every form", "", int, MPI_Count) {
  const scratch_comm comm;
  const automatic_buffer attached;
  const int count = GENERATE(0, 3, 5000, 100'000);
  const ints sent = series(count, rank_in());
  const auto deliver = [&](const auto& send) {
    ints received(count + 1, -1);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    SIZED(MPI_Irecv)(received.data(), count + 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm,
                     &request);
    MPI_Barrier(comm);
    send();
    MPI_Wait(&request, &status);
    CHECK(request == MPI_REQUEST_NULL);
    check_status(status, left(), 7, count);
    CHECK(received.back() == -1);
    received.pop_back();
    CHECK(received == series(count, left()));
  };

  for (auto* send : {SIZED(MPI_Send), SIZED(MPI_Ssend), SIZED(MPI_Rsend), SIZED(MPI_Bsend)})
    deliver([&] { send(sent.data(), count, MPI_INT, right(), 7, comm); });

  MPI_Request request = MPI_REQUEST_NULL;
  for (auto* send : {SIZED(MPI_Isend), SIZED(MPI_Issend), SIZED(MPI_Irsend), SIZED(MPI_Ibsend)})
    deliver([&] {
      send(sent.data(), count, MPI_INT, right(), 7, comm, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    });

  for (auto* prepare : {SIZED(MPI_Send_init), SIZED(MPI_Ssend_init), SIZED(MPI_Rsend_init),
                        SIZED(MPI_Bsend_init)}) {
    prepare(sent.data(), count, MPI_INT, right(), 7, comm, &request);
    for (int round = 0; round < 2; ++round)
      deliver([&] {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      });
    MPI_Request_free(&request);
  }
}

TEMPLATE_TEST_CASE("a synchronous send waits for its receive", "", int, MPI_Count) {
  int value = 5;
  int received = 0;
  int flag = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Issend(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
  MPI_Probe(0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
  CHECK(flag == 0);
  SIZED(MPI_Recv)(&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(received == 5);
}

TEMPLATE_TEST_CASE("a persistent receive outlives its datatype and communicator", "", int,
                   MPI_Count) {
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  ints sent(2);
  ints received(3, -1);
  std::vector<MPI_Request> requests(2);
  {
    const scratch_comm comm;
    SIZED(MPI_Recv_init)(received.data(), 1, strided, left(), 1, comm, requests.data());
    MPI_Send_init(sent.data(), 2, MPI_INT, right(), 1, comm, &requests[1]);
  }
  MPI_Type_free(&strided);
  for (int round = 0; round < 3; ++round) {
    sent[0] = round;
    sent[1] = rank_in();
    MPI_Startall(2, requests.data());
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    CHECK(received == ints{round, -1, left()});
  }
  MPI_Status status;
  MPI_Wait(requests.data(), &status);
  check_status(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
  for (MPI_Request& request : requests)
    MPI_Request_free(&request);
}

TEMPLATE_TEST_CASE("exchanges shift data around a ring", "", int, MPI_Count) {
  const scratch_comm comm;
  const int count = GENERATE(2, 100'000);
  ints data = series(count, rank_in());
  ints other(count);
  MPI_Status status;
  MPI_Request request = MPI_REQUEST_NULL;

  SIZED(MPI_Sendrecv)(data.data(), count, MPI_INT, right(), 1, other.data(), count, MPI_INT, left(),
                      1, comm, &status);
  CHECK(other == series(count, left()));
  check_status(status, left(), 1, count);

  SIZED(MPI_Sendrecv_replace)(other.data(), count, MPI_INT, left(), 2, right(), 2, comm, &status);
  CHECK(other == data);
  check_status(status, right(), 2, count);

  SIZED(MPI_Isendrecv)(data.data(), count, MPI_INT, left(), 3, other.data(), count, MPI_INT,
                       right(), 3, comm, &request);
  MPI_Wait(&request, &status);
  CHECK(other == series(count, right()));
  check_status(status, right(), 3, count);

  SIZED(MPI_Isendrecv_replace)(other.data(), count, MPI_INT, right(), 4, left(), 4, comm, &request);
  MPI_Wait(&request, &status);
  CHECK(other == data);
  check_status(status, left(), 4, count);
}

TEMPLATE_TEST_CASE("a matched probe takes its message out of the mailbox", "", int, MPI_Count) {
  const scratch_comm comm;
  const ints sent = series(3, rank_in());
  int flag = -1;
  MPI_Status status;
  MPI_Message first = MPI_MESSAGE_NULL;
  MPI_Message second = MPI_MESSAGE_NULL;
  MPI_Improbe(left(), 9, comm, &flag, &first, &status);
  CHECK(flag == 0);

  std::vector<MPI_Request> sends(2);
  MPI_Isend(sent.data(), 3, MPI_INT, right(), 1, comm, sends.data());
  MPI_Issend(sent.data(), 2, MPI_INT, right(), 1, comm, &sends[1]);
  while (flag == 0)
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &flag, &status);
  check_status(status, left(), 1, 3);
  MPI_Mprobe(left(), 1, comm, &first, &status);
  check_status(status, left(), 1, 3);
  for (flag = 0; flag == 0;)
    MPI_Improbe(left(), 1, comm, &flag, &second, &status);
  check_status(status, left(), 1, 2);

  ints received(3, -1);
  SIZED(MPI_Mrecv)(received.data(), 3, MPI_INT, &second, &status);
  CHECK(received == ints{left(), left() + 1, -1});
  CHECK(second == MPI_MESSAGE_NULL);
  MPI_Request request = MPI_REQUEST_NULL;
  SIZED(MPI_Imrecv)(received.data(), 3, MPI_INT, &first, &request);
  MPI_Wait(&request, &status);
  CHECK(received == series(3, left()));
  MPI_Waitall(2, sends.data(), MPI_STATUSES_IGNORE);
}

TEST_CASE("transfers with MPI_PROC_NULL finish at once") {
  int value = 3;
  MPI_Status status;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Message message = MPI_MESSAGE_NULL;
  const auto check_from_nobody = [&] {
    check_status(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    status = {};
  };
  for (auto* send : {MPI_Send, MPI_Ssend, MPI_Bsend})
    send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
  check_from_nobody();
  MPI_Isendrecv_replace(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                        &request);
  MPI_Wait(&request, &status);
  check_from_nobody();
  MPI_Recv_init(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
  MPI_Start(&request);
  MPI_Wait(&request, &status);
  MPI_Request_free(&request);
  check_from_nobody();
  MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &message, &status);
  CHECK(message == MPI_MESSAGE_NO_PROC);
  check_from_nobody();
  MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
  check_from_nobody();
  CHECK(value == 3);
}

TEMPLATE_TEST_CASE("the attached buffer limits pending buffered sends", "", int, MPI_Count) {
  const scratch_comm comm(MPI_COMM_SELF);
  constexpr int count = 1'000'000;
  ints data = series(count);
  CHECK_FAILS(MPI_Bsend(data.data(), 1, MPI_INT, 0, 0, comm), MPI_ERR_BUFFER,
              "no buffer is attached");

  std::vector<char> room(count * sizeof(int) + MPI_BSEND_OVERHEAD);
  SIZED(MPI_Buffer_attach)(room.data(), static_cast<int>(room.size()));
  for (int round = 0; round < 2; ++round) {
    REQUIRE(MPI_Bsend(data.data(), count, MPI_INT, 0, 0, comm) == MPI_SUCCESS);
    CHECK_FAILS(MPI_Bsend(data.data(), count, MPI_INT, 0, 0, comm), MPI_ERR_BUFFER, "are in use");
    data.assign(count, -1);
    MPI_Recv(data.data(), count, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
    CHECK(data == series(count));
    MPI_Buffer_flush();
  }
  void* address = nullptr;
  TestType size = 0;
  SIZED(MPI_Buffer_detach)(static_cast<void*>(&address), &size);
  CHECK(address == room.data());
  CHECK(size == std::ssize(room));
}

TEST_CASE("a message may end inside a derived element, but not inside a basic one") {
  const scratch_comm comm(MPI_COMM_SELF);
  MPI_Datatype spread = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_INT, &spread);
  MPI_Type_commit(&spread);
  ints data(3);
  MPI_Send(data.data(), 1, MPI_INT, 0, 0, comm);
  CHECK(MPI_Recv(data.data(), 1, spread, 0, 0, comm, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  MPI_Send(data.data(), 3, MPI_CHAR, 0, 0, comm);
  CHECK_FAILS(MPI_Recv(data.data(), 1, spread, 0, 0, comm, MPI_STATUS_IGNORE), MPI_ERR_TYPE,
              "3 bytes, which end inside");
  MPI_Type_free(&spread);
}
