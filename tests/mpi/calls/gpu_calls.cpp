// What the GPU calls do without a GPU. tests/cuda/ has the rest.

#include "tests/mpi/support.hpp"

#include <array>

namespace missive::test {

TEST_CASE("the GPU queries agree, and bytes become hexadecimal text") {
  int is_supported = -1;
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &is_supported);
  CHECK(is_supported == MPIX_Query_cuda_support());
  CHECK((MPIX_Query_hip_support() == 0 && MPIX_Query_ze_support() == 0));
  CHECK(MPIX_Query_rocm_support() == 0);

  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPIX_Info_set_hex(info, "value", "\x01\xfe", 2);
  std::array<char, 8> text{};
  int length = text.size();
  MPI_Info_get_string(info, "value", &length, text.data(), &is_supported);
  CHECK(std::string(text.data()) == "01FE");
  MPI_Info_free(&info);
}

TEMPLATE_TEST_CASE("enqueue calls need a GPU stream", "", int, MPI_Count) {
  const scratch_comm comm;
  int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  for (const int code :
       {SIZED(MPIX_Send_enqueue)(&value, 1, MPI_INT, 0, 0, comm),
        SIZED(MPIX_Isend_enqueue)(&value, 1, MPI_INT, 0, 0, comm, &request),
        SIZED(MPIX_Recv_enqueue)(&value, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE),
        SIZED(MPIX_Irecv_enqueue)(&value, 1, MPI_INT, 0, 0, comm, &request),
        SIZED(MPIX_Allreduce_enqueue)(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm)})
    CHECK_FAILS(code, MPI_ERR_COMM, "no GPU stream");
  CHECK(MPIX_Wait_enqueue(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  CHECK(MPIX_Waitall_enqueue(1, &request, MPI_STATUSES_IGNORE) == MPI_SUCCESS);
}

} // namespace missive::test
