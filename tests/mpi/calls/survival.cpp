// The ULFM calls while nobody dies. tests/survival has the deaths.

#include "tests/mpi/support.hpp"

using namespace missive::test;

TEST_CASE("nobody has failed") {
  const scratch_comm comm;
  MPI_Group failed = MPI_GROUP_NULL;
  MPIX_Comm_get_failed(comm, &failed);
  CHECK(failed == MPI_GROUP_EMPTY);
  int acknowledged = -1;
  MPIX_Comm_ack_failed(comm, size_of(), &acknowledged);
  CHECK(acknowledged == 0);
  CHECK(MPIX_Comm_failure_ack(comm) == MPI_SUCCESS);
  failed = MPI_GROUP_NULL;
  MPIX_Comm_failure_get_acked(comm, &failed);
  CHECK(failed == MPI_GROUP_EMPTY);
}

TEST_CASE("an agreement is the bitwise and of all flags") {
  const scratch_comm comm;
  int later = ~(1 << rank_in());
  MPI_Request request = MPI_REQUEST_NULL;
  MPIX_Comm_iagree(comm, &later, &request);
  int now = rank_in() == 0 ? 6 : 7;
  MPIX_Comm_agree(comm, &now);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(now == 6);
  CHECK(later == -(1 << size_of()));
}

TEST_CASE("a revoked communicator can only be shrunk") {
  const scratch_comm comm;
  int is_revoked = 1;
  MPIX_Comm_is_revoked(comm, &is_revoked);
  CHECK(is_revoked == 0);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank_in() == 0)
    MPIX_Comm_revoke(comm);
  int nothing = 0;
  CHECK(class_of(MPI_Recv(&nothing, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE)) ==
        MPIX_ERR_REVOKED);
  CHECK_FAILS(MPI_Barrier(comm), MPIX_ERR_REVOKED, "revoked");
  CHECK_FAILS(MPI_Send(&nothing, 1, MPI_INT, MPI_PROC_NULL, 0, comm), MPIX_ERR_REVOKED, "revoked");
  MPIX_Comm_is_revoked(comm, &is_revoked);
  CHECK(is_revoked == 1);

  MPI_Comm shrunk[2];
  MPI_Request request = MPI_REQUEST_NULL;
  MPIX_Comm_shrink(comm, &shrunk[0]);
  MPIX_Comm_ishrink(comm, &shrunk[1], &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (MPI_Comm& each : shrunk) {
    CHECK(size_of(each) == size_of());
    CHECK(MPI_Barrier(each) == MPI_SUCCESS);
    MPI_Comm_free(&each);
  }
}
