#include "tests/mpi/support.hpp"

#include <array>
#include <atomic>
#include <thread>

using namespace missive::test;

namespace {

/// Notes a letter for each callback: query, free, and cancel before or after completion.
struct chore {
  chore() { MPI_Grequest_start(on_query, on_free, on_cancel, this, &request); }

  static int on_query(void* state, MPI_Status* status) {
    status->MPI_SOURCE = 3;
    MPI_Status_set_elements(status, MPI_INT, 5);
    static_cast<chore*>(state)->calls += 'q';
    return static_cast<chore*>(state)->query_result;
  }

  static int on_free(void* state) {
    static_cast<chore*>(state)->calls += 'f';
    return static_cast<chore*>(state)->free_result;
  }

  static int on_cancel(void* state, int is_complete) {
    static_cast<chore*>(state)->calls += is_complete != 0 ? 'a' : 'b';
    return MPI_SUCCESS;
  }

  MPI_Request request = MPI_REQUEST_NULL;
  std::string calls;
  int query_result = MPI_SUCCESS;
  int free_result = MPI_SUCCESS;
};

} // namespace

TEST_CASE("a generalized request calls back in order", "[generalized]") {
  chore work;
  MPI_Status status{};
  int flag = -1;
  MPI_Test(&work.request, &flag, &status);
  CHECK(flag == 0);
  MPI_Cancel(&work.request);
  MPI_Grequest_complete(work.request);
  MPI_Cancel(&work.request);
  MPI_Request_get_status(work.request, &flag, MPI_STATUS_IGNORE);
  MPI_Wait(&work.request, &status);
  CHECK((flag == 1 && work.calls == "baqqf" && work.request == MPI_REQUEST_NULL));
  CHECK((status.MPI_SOURCE == 3 && status.MPI_TAG == MPI_ANY_TAG && count_of(status) == 5));
}

TEST_CASE("a freed generalized request lasts until it is complete", "[generalized]") {
  const returning_errors returning;
  chore work;
  const MPI_Request copy = work.request;
  MPI_Request_free(&work.request);
  CHECK(work.calls.empty());
  MPI_Grequest_complete(copy);
  CHECK(work.calls == "f");
  CHECK_FAILS(MPI_Grequest_complete(copy), MPI_ERR_REQUEST, "freed");
}

TEST_CASE("a generalized request's failures are raised", "[generalized]") {
  const returning_errors returning;
  std::array<chore, 3> work;
  work[0].query_result = MPI_ERR_IO;
  work[2].free_result = MPI_ERR_QUOTA;
  std::array requests{work[0].request, work[1].request, work[2].request};
  for (const MPI_Request request : requests)
    MPI_Grequest_complete(request);
  CHECK_FAILS(MPI_Grequest_complete(requests[1]), MPI_ERR_REQUEST, "already been completed");
  std::array<MPI_Status, 3> statuses{};
  CHECK(MPI_Waitall(3, requests.data(), statuses.data()) == MPI_ERR_IN_STATUS);
  CHECK_FAILS(statuses[0].MPI_ERROR, MPI_ERR_IO, "query callback");
  CHECK(statuses[1].MPI_ERROR == MPI_SUCCESS);
  CHECK_FAILS(statuses[2].MPI_ERROR, MPI_ERR_QUOTA, "free callback");
  CHECK((work[0].calls == "qf" && requests[2] == MPI_REQUEST_NULL));

  MPI_Irecv(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, requests.data());
  CHECK_FAILS(MPI_Grequest_complete(requests[0]), MPI_ERR_REQUEST, "MPI_Grequest_start");
  CHECK(MPI_Waitall(3, requests.data(), statuses.data()) == MPI_SUCCESS);
  CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS);
}

TEST_CASE("another thread completes generalized requests", "[generalized]") {
  std::array<chore, 200> work;
  std::vector<MPI_Request> copies;
  copies.reserve(work.size());
  for (const chore& next : work)
    copies.push_back(next.request);
  std::jthread worker([&] {
    for (const MPI_Request request : copies)
      MPI_Grequest_complete(request);
  });
  for (std::size_t index = 0; index < work.size(); index += 2) {
    MPI_Request_free(&work[index].request);
    MPI_Wait(&work[index + 1].request, MPI_STATUS_IGNORE);
  }
  worker.join();
  for (std::size_t index = 0; index < work.size(); ++index)
    CHECK(work[index].calls == (index % 2 == 0 ? "f" : "qf"));
}
