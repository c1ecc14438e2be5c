#include "tests/cuda/support.hpp"

namespace missive::test {

TEST_CASE("the queries say that CUDA works, and no other GPU", "[streams]") {
  int is_supported = 0;
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &is_supported);
  CHECK((is_supported == 1 && MPIX_Query_cuda_support() == 1));
  CHECK((MPIX_Query_hip_support() == 0 && MPIX_Query_ze_support() == 0));
  MPI_Info info = MPI_INFO_NULL;
  MPI_Comm_get_info(MPI_COMM_WORLD, &info);
  for (MPI_Info asked : {info, MPI_INFO_ENV}) {
    std::array<char, 64> kinds{};
    int length = kinds.size();
    MPI_Info_get_string(asked, "mpi_memory_alloc_kinds", &length, kinds.data(), &is_supported);
    CHECK(std::string(kinds.data()) == "mpi,system,cuda");
  }
  MPI_Info_free(&info);
}

TEST_CASE("enqueued calls take their turn in the stream", "[streams]") {
  const using_gpu gpu;
  const stream_comm comm;
  for (const kind where : {kind::device, kind::pinned}) {
    for (const int count : {6, 60'000}) {
      CAPTURE(where, count);
      const shape strided(count, 3, 1);
      const array first(kind::device, series(count, rank_in()));
      const array source(where, ints(count));
      const array target(where, strided.empty());
      const array sum(where, ints(count + 1, -1));
      const array last(kind::device, count + 1);
      std::array<MPI_Request, 2> requests{};
      std::array<MPI_Status, 2> statuses{};

      delay(comm.queue);
      must(cuMemcpyAsync(source.address(), first.address(), count * sizeof(int), comm.queue));
      MPIX_Irecv_enqueue(target.data(), 1, strided.type, left(), 1, comm, requests.data());
      MPIX_Isend_enqueue(source.data(), count, MPI_INT, right(), 1, comm, &requests[1]);
      MPIX_Waitall_enqueue(2, requests.data(), statuses.data());
      // Rank 1 gets its own numbers back, in a buffer that has room for one more.
      if (rank_in() == 0)
        MPIX_Send_enqueue(target.data(), 1, strided.type, 1, 2, comm);
      else
        MPIX_Recv_enqueue(sum.data(), count + 1, MPI_INT, 0, 2, comm, &statuses[1]);
      MPIX_Allreduce_enqueue(MPI_IN_PLACE, sum.data(), count + 1, MPI_INT, MPI_MAX, comm);
      must(cuMemcpyAsync(last.address(), sum.address(), (count + 1) * sizeof(int), comm.queue));
      must(cuStreamSynchronize(comm.queue));

      ints expected = series(count, 1);
      expected.push_back(-1);
      CHECK(last.is(expected));
      CHECK(target.is(strided.holding(left())));
      CHECK((requests[0] == MPI_REQUEST_NULL && statuses[0].MPI_SOURCE == left()));
      CHECK(count_of(statuses[rank_in()]) == count);
    }
  }
}

TEST_CASE("enqueue calls say what is wrong", "[streams]") {
  const using_gpu gpu;
  const stream_comm comm;
  const array data(kind::device, series(4));
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status;
  MPIX_Isend_enqueue(data.data(), 2, MPI_INT, right(), 0, comm, &request);
  CHECK_FAILS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_OTHER, "MPIX_Wait_enqueue");
  MPIX_Irecv_enqueue(data.data() + 2, 1, MPI_INT, left(), 0, comm, &request);
  MPIX_Wait_enqueue(&request, &status);
  must(cuStreamSynchronize(comm.queue));
  CHECK(class_of(status.MPI_ERROR) == MPI_ERR_TRUNCATE);
  CHECK(data.is({0, 1, 0, 3}));
}

} // namespace missive::test
