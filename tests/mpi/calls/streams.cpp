#include "tests/mpi/support.hpp"

#include <array>

namespace missive::test {
namespace {

MPIX_Stream new_stream() {
  MPIX_Stream made = MPIX_STREAM_NULL;
  MPIX_Stream_create(MPI_INFO_NULL, &made);
  return made;
}

MPIX_Stream stream_of(MPI_Comm comm, int index) {
  MPIX_Stream found = 0;
  MPIX_Comm_get_stream(comm, index, &found);
  return found;
}

TEST_CASE("a stream's communicator works like any other, and keeps its stream") {
  MPIX_Stream own = rank_in() == 1 ? MPIX_STREAM_NULL : new_stream();
  const MPIX_Stream handle = own;
  MPI_Comm comm = MPI_COMM_NULL;
  MPIX_Stream_comm_create(MPI_COMM_WORLD, own, &comm);
  if (own != MPIX_STREAM_NULL)
    MPIX_Stream_free(&own);
  CHECK(own == MPIX_STREAM_NULL);
  const scratch_comm copy(comm);
  MPI_Comm_free(&comm);
  CHECK(stream_of(copy, 0) == handle);
  CHECK(stream_of(copy, 1) == MPIX_STREAM_NULL);
  CHECK(stream_of(MPI_COMM_WORLD, 0) == MPIX_STREAM_NULL);

  int value = rank_in();
  MPI_Sendrecv_replace(&value, 1, MPI_INT, right(), 0, left(), 0, copy, MPI_STATUS_IGNORE);
  CHECK(value == left());
  MPIX_Stream_progress(handle);
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, copy);
  CHECK(value == size_of() - 1);
}

TEMPLATE_TEST_CASE("messages keep to their pair of streams", "", int, MPI_Count) {
  std::array streams{new_stream(), MPIX_STREAM_NULL, new_stream()};
  const int count = rank_in() == 0 ? 3 : 2;
  MPI_Comm comm = MPI_COMM_NULL;
  MPIX_Stream_comm_create_multiplex(MPI_COMM_WORLD, count, streams.data(), &comm);
  CHECK(stream_of(comm, count - 1) == streams[count - 1]);

  const ints out = series(4, 10 * rank_in());
  ints in(4);
  std::array<MPI_Request, 2> requests{};
  SIZED(MPIX_Stream_irecv)(&in[3], 1, MPI_INT, left(), 0, comm, 1, 1, requests.data());
  SIZED(MPIX_Stream_isend)(out.data(), 1, MPI_INT, right(), 0, comm, 0, 0, &requests[1]);
  for (int pair = 1; pair < 4; ++pair)
    SIZED(MPIX_Stream_send)(&out[pair], 1, MPI_INT, right(), 0, comm, pair / 2, pair % 2);
  for (int pair = 2; pair > 0; --pair) {
    MPI_Status status;
    SIZED(MPIX_Stream_recv)
    (&in[pair], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, pair / 2, pair % 2, &status);
    CHECK(status.MPI_SOURCE == left());
  }
  MPI_Recv(in.data(), 1, MPI_INT, left(), 0, comm, MPI_STATUS_IGNORE);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  CHECK(in == series(4, 10 * left()));

  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  CHECK_FAILS(MPIX_Stream_send(out.data(), 1, MPI_INT, 0, 0, comm, 0, 3), MPI_ERR_ARG,
              "dest_stream_index is 3");
  MPI_Comm_free(&comm);
  MPIX_Stream_free(streams.data());
  MPIX_Stream_free(&streams[2]);
}

TEST_CASE("misuse of streams is refused") {
  const returning_errors returning;
  const scratch_comm plain;
  CHECK_FAILS(MPIX_Stream_send(nullptr, 0, MPI_INT, 0, 0, plain, 0, 0), MPI_ERR_COMM, "no streams");
  MPIX_Stream own = new_stream();
  const MPIX_Stream stale = own;
  MPIX_Stream_free(&own);
  CHECK_FAILS(MPIX_Stream_progress(stale), MPI_ERR_ARG, "MPIX_Stream_progress");

  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "type", "hipStream_t");
  CHECK_FAILS(MPIX_Stream_create(info, &own), MPI_ERR_UNSUPPORTED_OPERATION, "hipStream_t");
  MPI_Info_free(&info);
}

} // namespace
} // namespace missive::test
