#include "tests/mpi/support.hpp"

#include <cstring>

using namespace missive::test;

namespace {

MPI_Comm blamed_comm;
int blamed_code;

void note_error(MPI_Comm* comm, int* code, ...) {
  blamed_comm = *comm;
  blamed_code = *code;
}

template <class Handle>
Handle filled_with(int byte) {
  Handle handle;
  std::memset(&handle, byte, sizeof handle);
  return handle;
}

} // namespace

TEST_CASE("a bad argument is named with its call and its rank") {
  const scratch_comm comm;
  int value = 0;
  const int size = size_of();
  CHECK_FAILS(MPI_Send(&value, 1, MPI_INT, size, 0, comm), MPI_ERR_RANK,
              "MPI_Send on rank " + std::to_string(rank_in()) + ": dest is " +
                  std::to_string(size));
  CHECK_FAILS(MPI_Send(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm), MPI_ERR_RANK, "dest");
  CHECK_FAILS(MPI_Send(&value, -1, MPI_INT, 0, 0, comm), MPI_ERR_COUNT, "count is -1");
  CHECK_FAILS(MPI_Send_c(&value, INT64_MAX, MPI_INT, 0, 0, comm), MPI_ERR_COUNT, "MPI_Send_c");
  CHECK_FAILS(MPI_Send(&value, 1, MPI_INT, 0, MPI_ANY_TAG, comm), MPI_ERR_TAG, "tag is");
  CHECK_FAILS(MPI_Send(nullptr, 1, MPI_INT, 0, 0, comm), MPI_ERR_BUFFER, "buf is a null pointer");
  CHECK_FAILS(MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, comm), MPI_ERR_BUFFER, "MPI_IN_PLACE");
  CHECK_FAILS(MPI_Send(&value, 1, MPI_DATATYPE_NULL, 0, 0, comm), MPI_ERR_TYPE,
              "datatype is MPI_DATATYPE_NULL");
  CHECK_FAILS(MPI_Irecv(&value, 1, MPI_INT, 0, 0, comm, nullptr), MPI_ERR_ARG, "request is a null");
  CHECK_FAILS(MPI_Probe(-77, 0, comm, MPI_STATUS_IGNORE), MPI_ERR_RANK, "source is -77");
  MPI_Comm made = MPI_COMM_NULL;
  CHECK_FAILS(MPI_Comm_split(comm, -3, 0, &made), MPI_ERR_ARG, "color is -3");
}

TEST_CASE("a collective checks its arguments before it communicates") {
  const scratch_comm comm;
  ints data(size_of());
  ints other(size_of());
  const ints negative(size_of(), -2);
  CHECK_FAILS(MPI_Bcast(data.data(), 1, MPI_INT, size_of(), comm), MPI_ERR_ROOT, "root is");
  CHECK_FAILS(MPI_Allreduce(data.data(), data.data(), 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER,
              "use MPI_IN_PLACE");
  CHECK_FAILS(MPI_Alltoall(data.data(), 1, MPI_INT, data.data(), 1, MPI_INT, comm), MPI_ERR_BUFFER,
              "use MPI_IN_PLACE");
  CHECK_FAILS(MPI_Allreduce(data.data(), MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER,
              "recvbuf is MPI_IN_PLACE");
  for (const MPI_Op op : {MPI_OP_NULL, MPI_REPLACE, MPI_BAND, MPI_MAXLOC})
    CHECK_FAILS(MPI_Allreduce(data.data(), other.data(), 1, MPI_FLOAT, op, comm), MPI_ERR_OP,
                "MPI_Allreduce");
  CHECK_FAILS(MPI_Allreduce(data.data(), other.data(), 1, MPI_BYTE, MPI_MAX, comm), MPI_ERR_OP,
              "not bitwise");
  CHECK_FAILS(MPI_Allgatherv(data.data(), 1, MPI_INT, other.data(), negative.data(), data.data(),
                             MPI_INT, comm),
              MPI_ERR_COUNT, "recvcounts[0] is -2");
  CHECK(MPI_Barrier(comm) == MPI_SUCCESS);
}

TEST_CASE("stale and garbage handles are refused") {
  const returning_errors guard;
  int value = 0;
  for (const int byte : {0x00, 0x01, 0x5a, 0xc4, 0xff}) {
    CHECK_FAILS(MPI_Comm_size(filled_with<MPI_Comm>(byte), &value), MPI_ERR_COMM, "comm is 0x");
    CHECK_FAILS(MPI_Type_size(filled_with<MPI_Datatype>(byte), &value), MPI_ERR_TYPE,
                "datatype is");
    CHECK_FAILS(MPI_Group_size(filled_with<MPI_Group>(byte), &value), MPI_ERR_GROUP, "group is");
    CHECK_FAILS(MPI_Op_commutative(filled_with<MPI_Op>(byte), &value), MPI_ERR_OP, "op is");
    CHECK_FAILS(MPI_Info_get_nkeys(filled_with<MPI_Info>(byte), &value), MPI_ERR_INFO, "info is");
    CHECK_FAILS(MPI_Request_get_status(filled_with<MPI_Request>(byte), &value, MPI_STATUS_IGNORE),
                MPI_ERR_REQUEST, "request is");
  }

  const MPI_Comm stale = scratch_comm();
  const scratch_comm successor;
  CHECK_FAILS(MPI_Barrier(stale), MPI_ERR_COMM, "it was freed");
  MPI_Comm world = MPI_COMM_SELF;
  CHECK_FAILS(MPI_Comm_free(&world), MPI_ERR_COMM, "comm is predefined");

  MPI_Datatype type = MPI_INT;
  CHECK_FAILS(MPI_Type_free(&type), MPI_ERR_TYPE, "datatype is predefined");
  MPI_Type_contiguous(1, MPI_INT, &type);
  CHECK_FAILS(MPI_Send(&value, 1, type, 0, 0, successor), MPI_ERR_TYPE, "not committed");
  MPI_Datatype alias = type;
  MPI_Type_free(&type);
  CHECK_FAILS(MPI_Type_free(&alias), MPI_ERR_TYPE, "it was freed");
}

TEST_CASE("a user's error handler is inherited and outlives its handle") {
  const bool old_names = GENERATE(false, true);
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  (old_names ? MPI_Errhandler_create : MPI_Comm_create_errhandler)(note_error, &handler);
  const MPI_Errhandler created = handler;
  const scratch_comm parent;
  (old_names ? MPI_Errhandler_set : MPI_Comm_set_errhandler)(parent, handler);
  MPI_Errhandler_free(&handler);
  CHECK(handler == MPI_ERRHANDLER_NULL);

  MPI_Comm child = MPI_COMM_NULL;
  MPI_Comm_split(parent, 0, 0, &child);
  (old_names ? MPI_Errhandler_get : MPI_Comm_get_errhandler)(child, &handler);
  CHECK(handler == created);
  MPI_Errhandler_free(&handler);

  const int code = MPI_Comm_rank(child, nullptr);
  CHECK((blamed_comm == child && blamed_code == code && class_of(code) == MPI_ERR_ARG));
  CHECK(MPI_Comm_call_errhandler(parent, MPI_ERR_IO) == MPI_SUCCESS);
  CHECK((blamed_comm == parent && blamed_code == MPI_ERR_IO));
  MPI_Comm_free(&child);
}

TEST_CASE("errors of no communicator reach MPI_COMM_WORLD unless MPI_COMM_SELF has a handler") {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(note_error, &handler);
  for (const MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Type_size(MPI_INT, nullptr);
    CHECK(blamed_comm == comm);
  }
  for (const MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF})
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
  MPI_Errhandler_free(&handler);
}

#ifdef OPEN_MPI
TEST_CASE("a code is its class, as in Open MPI") {
  const returning_errors guard;
  CHECK(MPI_Type_size(MPI_INT, nullptr) == MPI_ERR_ARG);
  CHECK(MPI_Barrier(MPI_COMM_NULL) == MPI_ERR_COMM);
  CHECK(text_of(MPI_ERR_ARG).find("size is a null pointer") != std::string::npos);
}
#else
TEST_CASE("an old code keeps its class when its message is gone") {
  const returning_errors guard;
  const int code = MPI_Type_size(MPI_INT, nullptr);
  for (int later = 0; later < 1000; ++later)
    MPI_Barrier(MPI_COMM_NULL);
  CHECK(text_of(code) == "invalid argument (MPI_ERR_ARG)");
}
#endif

TEST_CASE("programs add and remove their own error classes") {
  const returning_errors guard;
  int added_class = 0;
  int code = 0;
  MPI_Add_error_class(&added_class);
  MPI_Add_error_code(added_class, &code);
  CHECK((added_class > MPI_ERR_LASTCODE && class_of(code) == added_class));
  CHECK(text_of(code).empty());
  MPI_Add_error_string(code, "the {mesh} is torn");
  CHECK(text_of(code) == "the {mesh} is torn");

  CHECK_FAILS(MPI_Add_error_string(MPI_ERR_ARG, "mine"), MPI_ERR_ARG, "the program added");
  CHECK_FAILS(MPI_Remove_error_class(added_class), MPI_ERR_ARG, "still has the code");
  CHECK(MPI_Remove_error_string(code) == MPI_SUCCESS);
  CHECK(MPI_Remove_error_code(code) == MPI_SUCCESS);
  CHECK(MPI_Remove_error_class(added_class) == MPI_SUCCESS);
  CHECK_FAILS(MPI_Error_class(code, &added_class), MPI_ERR_ARG, "not an error code");
}
