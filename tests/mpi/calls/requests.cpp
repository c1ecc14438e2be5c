#include "tests/mpi/support.hpp"

#include <set>
#include <thread>

using namespace missive::test;

namespace {

/// A rank's receives from itself, one for each tag, so that a test decides which finish.
struct inbox {
  explicit inbox(int count) : values(count, -1), requests(count), statuses(count) {
    for (int tag = 0; tag < count; ++tag)
      MPI_Irecv(&values[tag], 1, MPI_INT, 0, tag, comm, &requests[tag]);
  }

  /// The receive is done on return.
  void deliver(int tag, int count = 1) const {
    const ints sent(count, tag);
    MPI_Ssend(sent.data(), count, MPI_INT, 0, tag, comm);
  }

  scratch_comm comm{MPI_COMM_SELF};
  ints values;
  std::vector<MPI_Request> requests;
  std::vector<MPI_Status> statuses;
};

bool is_cancelled(const MPI_Status& status) {
  int flag = -1;
  MPI_Test_cancelled(&status, &flag);
  return flag != 0;
}

} // namespace

TEST_CASE("the any forms find the one finished request") {
  inbox box(3);
  MPI_Request* const requests = box.requests.data();
  int index = -1;
  int flag = -1;
  MPI_Status status;
  MPI_Testany(3, requests, &index, &flag, &status);
  CHECK((flag == 0 && index == MPI_UNDEFINED));

  box.deliver(1);
  MPI_Request_get_status_any(3, requests, &index, &flag, &status);
  CHECK((flag == 1 && index == 1 && status.MPI_TAG == 1 && requests[1] != MPI_REQUEST_NULL));
  MPI_Testany(3, requests, &index, &flag, &status);
  CHECK((flag == 1 && index == 1 && requests[1] == MPI_REQUEST_NULL));

  for (const int tag : {2, 0}) {
    box.deliver(tag);
    MPI_Waitany(3, requests, &index, &status);
    CHECK((index == tag && status.MPI_TAG == tag));
  }
  MPI_Waitany(3, requests, &index, &status);
  CHECK((index == MPI_UNDEFINED && status.MPI_TAG == MPI_ANY_TAG));
  MPI_Testany(3, requests, &index, &flag, &status);
  CHECK((flag == 1 && index == MPI_UNDEFINED));
}

TEST_CASE("the some forms find every finished request") {
  inbox box(4);
  MPI_Request* const requests = box.requests.data();
  int count = -1;
  ints indices(4, -1);
  MPI_Testsome(4, requests, &count, indices.data(), box.statuses.data());
  CHECK(count == 0);

  box.deliver(3);
  box.deliver(1);
  MPI_Request_get_status_some(4, requests, &count, indices.data(), box.statuses.data());
  CHECK((count == 2 && box.statuses[1].MPI_TAG == 3));
  MPI_Testsome(4, requests, &count, indices.data(), MPI_STATUSES_IGNORE);
  CHECK(indices == ints{1, 3, -1, -1});

  box.deliver(0);
  box.deliver(2);
  MPI_Waitsome(4, requests, &count, indices.data(), box.statuses.data());
  CHECK(indices == ints{0, 2, -1, -1});
  MPI_Waitsome(4, requests, &count, indices.data(), box.statuses.data());
  CHECK(count == MPI_UNDEFINED);
}

TEST_CASE("the all forms complete nothing until all have finished") {
  inbox box(2);
  MPI_Request* const requests = box.requests.data();
  int flag = -1;
  box.deliver(0);
  MPI_Testall(2, requests, &flag, box.statuses.data());
  CHECK((flag == 0 && requests[0] != MPI_REQUEST_NULL));
  MPI_Request_get_status(requests[0], &flag, box.statuses.data());
  CHECK((flag == 1 && count_of(box.statuses[0]) == 1));

  box.deliver(1);
  MPI_Request_get_status_all(2, requests, &flag, box.statuses.data());
  CHECK((flag == 1 && box.statuses[1].MPI_TAG == 1));
  MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
  CHECK(box.requests == std::vector<MPI_Request>(2, MPI_REQUEST_NULL));
  CHECK(box.values == series(2));
}

TEST_CASE("MPI_Waitany drains a long array that finishes backwards") {
  constexpr int count = 300;
  inbox box(count);
  for (int tag = count - 1; tag >= 0; --tag) {
    MPI_Send(&tag, 1, MPI_INT, 0, tag, box.comm);
    int index = -1;
    MPI_Waitany(count, box.requests.data(), &index, MPI_STATUS_IGNORE);
    REQUIRE(index == tag);
  }
  CHECK(box.values == series(count));
}

TEST_CASE("a truncated receive fails on its own communicator's handler") {
  inbox box(4);
  for (const int tag : series(4))
    box.deliver(tag, tag % 2 == 0 ? 2 : 1);
  int flag = 0;
  CHECK_FAILS(MPI_Test(box.requests.data(), &flag, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE,
              "the message from source 0 with tag 0 is longer than the buffer of 4 bytes");
  CHECK(flag == 1);
  CHECK(MPI_Waitall(4, box.requests.data(), box.statuses.data()) == MPI_ERR_IN_STATUS);
  for (const int tag : series(4))
    CHECK(class_of(box.statuses[tag].MPI_ERROR) == (tag == 2 ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
  CHECK(box.values == series(4));
}

TEST_CASE("only an unmatched receive can be cancelled") {
  inbox box(2);
  box.deliver(1);
  for (MPI_Request& request : box.requests)
    MPI_Cancel(&request);
  MPI_Waitall(2, box.requests.data(), box.statuses.data());
  CHECK(is_cancelled(box.statuses[0]));
  CHECK(!is_cancelled(box.statuses[1]));
  CHECK(box.values == ints{-1, 1});
}

TEST_CASE("a freed request still does its work") {
  const scratch_comm comm;
  constexpr int count = 200;
  const ints sent = series(count);
  MPI_Request request = MPI_REQUEST_NULL;
  for (const int& value : sent) {
    MPI_Issend(&value, 1, MPI_INT, right(), 0, comm, &request);
    MPI_Request_free(&request);
  }
  CHECK(request == MPI_REQUEST_NULL);
  ints received(count);
  for (int& value : received)
    MPI_Recv(&value, 1, MPI_INT, left(), 0, comm, MPI_STATUS_IGNORE);
  CHECK(received == sent);
  MPI_Barrier(comm);
}

TEST_CASE("requests that another thread completes are used again") {
  constexpr int count = 3000;
  constexpr int rounds = 40;
  std::set<MPI_Request> seen;
  for (int round = 0; round < rounds; ++round) {
    std::vector<MPI_Request> requests(count);
    for (MPI_Request& request : requests)
      MPI_Irecv(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, &request);
    seen.insert(requests.begin(), requests.end());
    std::thread([&] { MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE); }).join();
  }
  CHECK(seen.size() < count * rounds / 3);
}

TEST_CASE("a stale, foreign or misused request is refused") {
  const returning_errors guard;
  inbox box(1);
  MPI_Request stale = box.requests[0];
  CHECK_FAILS(MPI_Start(&stale), MPI_ERR_REQUEST, "request is not persistent");
  box.deliver(0);
  MPI_Wait(box.requests.data(), MPI_STATUS_IGNORE);
  MPI_Request request = MPI_REQUEST_NULL;
  CHECK_FAILS(MPI_Cancel(&request), MPI_ERR_REQUEST, "request is MPI_REQUEST_NULL");

  MPI_Recv_init(nullptr, 0, MPI_INT, 0, 0, box.comm, &request);
  CHECK_FAILS(MPI_Wait(&stale, MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "it was freed");
  CHECK_FAILS(MPI_Waitall(1, &stale, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST, "array_of_requests[0]");
  MPI_Start(&request);
  CHECK_FAILS(MPI_Start(&request), MPI_ERR_REQUEST, "still active");
  MPI_Cancel(&request);
  MPI_Request_free(&request);

  MPI_Message message = MPI_MESSAGE_NULL;
  CHECK_FAILS(MPI_Mrecv(nullptr, 0, MPI_INT, &message, MPI_STATUS_IGNORE), MPI_ERR_REQUEST,
              "message is MPI_MESSAGE_NULL");
}

TEMPLATE_TEST_CASE("a status keeps what is set in it", "", int, MPI_Count) {
  MPI_Status status{};
  MPI_Status_set_source(&status, 1);
  MPI_Status_set_tag(&status, 2);
  MPI_Status_set_error(&status, 3);
  MPI_Status_set_cancelled(&status, 1);
  SIZED(MPI_Status_set_elements)(&status, MPI_INT, 5);
  ints fields(3);
  MPI_Status_get_source(&status, fields.data());
  MPI_Status_get_tag(&status, &fields[1]);
  MPI_Status_get_error(&status, &fields[2]);
  CHECK(fields == series(3, 1));
  CHECK(is_cancelled(status));

  TestType count = 0;
  SIZED(MPI_Get_count)(&status, MPI_2INT, &count);
  CHECK(count == MPI_UNDEFINED);
  SIZED(MPI_Get_elements)(&status, MPI_2INT, &count);
  CHECK(count == 5);

  constexpr MPI_Count huge = MPI_Count{5} << 33;
  MPI_Status_set_elements_x(&status, MPI_DOUBLE, huge);
  SIZED(MPI_Get_count)(&status, MPI_DOUBLE, &count);
  CHECK(count == (sizeof count > sizeof(int) ? huge : MPI_UNDEFINED));
  MPI_Count elements = 0;
  MPI_Get_elements_x(&status, MPI_DOUBLE, &elements);
  CHECK(elements == huge);
}
