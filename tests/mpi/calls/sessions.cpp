#include "tests/mpi/support.hpp"

#include <array>
#include <thread>

using namespace missive::test;

namespace {

/// A session with a communicator of one process set.
struct library {
  explicit library(const char* set = "mpi://SELF", const std::string& label = "library") {
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Group_from_session_pset(session, set, &group);
    MPI_Comm_create_from_group(group, label.c_str(), MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    MPI_Group_free(&group);
  }

  ~library() {
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
  }

  MPI_Session session = MPI_SESSION_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
};

/// Frees `info`.
std::string take_value(MPI_Info info, const char* key) {
  std::array<char, 128> value{};
  int length = value.size();
  int found = 0;
  MPI_Info_get_string(info, key, &length, value.data(), &found);
  MPI_Info_free(&info);
  return value.data();
}

int init_with(const char* key, const char* value, MPI_Errhandler handler, MPI_Session& session) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, key, value);
  const int code = MPI_Session_init(info, handler, &session);
  MPI_Info_free(&info);
  return code;
}

std::string provided(const char* key, const char* wanted) {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Info used = MPI_INFO_NULL;
  init_with(key, wanted, MPI_ERRORS_ARE_FATAL, session);
  MPI_Session_get_info(session, &used);
  MPI_Session_finalize(&session);
  return take_value(used, key);
}

std::vector<std::pair<MPI_Session, int>> handled;

void note_error(MPI_Session* session, int* code, ...) {
  handled.emplace_back(*session, class_of(*code));
}

/// Too long to leave before it is received.
const ints& long_message() {
  static const ints message = series(100'000);
  return message;
}

int bsend_long(MPI_Comm comm) {
  return MPI_Bsend(long_message().data(), 100'000, MPI_INT, 0, 0, comm);
}

bool receives_long(MPI_Comm comm) {
  ints received(100'000);
  MPI_Recv(received.data(), 100'000, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
  return received == long_message();
}

} // namespace

TEST_CASE("a session lists its process sets", "[sessions]") {
  const library own;
  int count = 0;
  MPI_Session_get_num_psets(own.session, MPI_INFO_NULL, &count);
  std::string found;
  for (int index = 0; index < count; ++index) {
    int length = 0;
    MPI_Session_get_nth_pset(own.session, MPI_INFO_NULL, index, &length, nullptr);
    std::string name(length - 1, '?');
    MPI_Session_get_nth_pset(own.session, MPI_INFO_NULL, index, &length, name.data());
    MPI_Info info = MPI_INFO_NULL;
    MPI_Session_get_pset_info(own.session, name.c_str(), &info);
    found += name + "=" + take_value(info, "mpi_size") + " ";
  }
  CHECK(found == "mpi://WORLD=" + std::to_string(size_of()) + " mpi://SELF=1 ");
  MPI_Group group = MPI_GROUP_NULL;
  CHECK_FAILS(MPI_Group_from_session_pset(own.session, "moon", &group), MPI_ERR_ARG, "moon");
  CHECK_FAILS(MPI_Session_get_nth_pset(own.session, MPI_INFO_NULL, count, &count, nullptr),
              MPI_ERR_ARG, "has 2 process sets");
}

TEST_CASE("a session says what it provides", "[sessions]") {
  CHECK(provided("thread_level", "MPI_THREAD_FUNNELED") == "MPI_THREAD_FUNNELED");
  const std::string kinds = provided("mpi_memory_alloc_kinds", "rocm:device,mpi:alloc_mem");
  CHECK((kinds.starts_with("mpi,system") && kinds.ends_with(",mpi:alloc_mem")));
  CHECK(kinds.find("rocm") == kinds.npos);
}

TEST_CASE("a session's handler takes the errors of its creation too", "[sessions]") {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Session_create_errhandler(note_error, &handler);
  MPI_Session unborn = MPI_SESSION_NULL;
  CHECK_FAILS(init_with("thread_level", "many", handler, unborn), MPI_ERR_INFO_VALUE, "many");
  const library own;
  CHECK_FAILS(MPI_Comm_set_errhandler(own.comm, handler),
              MPI_VERSION >= 4 ? MPI_ERR_ERRHANDLER : MPI_ERR_ARG, "another kind");
  MPI_Session_set_errhandler(own.session, handler);
  MPI_Errhandler current = MPI_ERRHANDLER_NULL;
  MPI_Session_get_errhandler(own.session, &current);
  CHECK(current == handler);
  MPI_Errhandler_free(&current);
  MPI_Errhandler_free(&handler);
  MPI_Session_call_errhandler(own.session, MPI_ERR_PORT);
  CHECK(handled ==
        decltype(handled){{MPI_SESSION_NULL, MPI_ERR_INFO_VALUE}, {own.session, MPI_ERR_PORT}});
}

TEST_CASE("threads have sessions of their own", "[sessions]") {
  ints sums(3);
  {
    std::array<std::jthread, 3> threads;
    for (int index = 0; index < 3; ++index)
      threads[index] = std::jthread([&sums, index] {
        const library own("mpi://world", std::to_string(index));
        MPI_Allreduce(&index, &sums[index], 1, MPI_INT, MPI_SUM, own.comm);
      });
  }
  CHECK(sums == ints{0, size_of(), 2 * size_of()});
}

TEMPLATE_TEST_CASE("a buffered send uses the nearest buffer", "[sessions]", int, MPI_Count) {
  const library own;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(own.comm, &comm);
  MPI_Request persistent = MPI_REQUEST_NULL;
  MPI_Bsend_init(long_message().data(), 100'000, MPI_INT, 0, 0, comm, &persistent);
  std::array<char, 200> room{};
  void* address = nullptr;
  TestType size = 0;

  MPI_Buffer_attach(room.data(), 100);
  CHECK_FAILS(bsend_long(comm), MPI_ERR_BUFFER, "has 100");
  SIZED(MPI_Session_attach_buffer)(own.session, room.data(), 150);
  CHECK_FAILS(bsend_long(comm), MPI_ERR_BUFFER, "has 150");
  SIZED(MPI_Comm_attach_buffer)(comm, room.data(), 200);
  CHECK_FAILS(MPI_Start(&persistent), MPI_ERR_BUFFER, "has 200");
  CHECK_FAILS(bsend_long(own.comm), MPI_ERR_BUFFER, "has 150");
  CHECK_FAILS(MPI_Comm_attach_buffer(comm, room.data(), 1), MPI_ERR_BUFFER, "already attached");

  SIZED(MPI_Comm_detach_buffer)(comm, static_cast<void*>(&address), &size);
  CHECK((address == room.data() && size == 200));
  SIZED(MPI_Session_detach_buffer)(own.session, static_cast<void*>(&address), &size);
  CHECK(size == 150);
  CHECK_FAILS(bsend_long(comm), MPI_ERR_BUFFER, "has 100");
  SIZED(MPI_Buffer_detach)(static_cast<void*>(&address), &size);
  MPI_Request_free(&persistent);
  MPI_Comm_free(&comm);
}

TEST_CASE("a flush waits for the sends before it", "[sessions]") {
  const library own;
  const auto check_flush = [&](auto iflush, auto flush) {
    MPI_Request request = MPI_REQUEST_NULL;
    int flag = -1;
    bsend_long(own.comm);
    iflush(&request);
    bsend_long(own.comm);
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    CHECK((flag == 0 && receives_long(own.comm)));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK((receives_long(own.comm) && flush() == MPI_SUCCESS));
  };
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  check_flush(MPI_Buffer_iflush, MPI_Buffer_flush);
  void* address = nullptr;
  int size = -1;
  MPI_Buffer_detach(static_cast<void*>(&address), &size);
  MPI_Session_attach_buffer(own.session, MPI_BUFFER_AUTOMATIC, 0);
  check_flush([&](MPI_Request* request) { MPI_Session_iflush_buffer(own.session, request); },
              [&] { return MPI_Session_flush_buffer(own.session); });
  MPI_Comm_attach_buffer(own.comm, MPI_BUFFER_AUTOMATIC, 0);
  check_flush([&](MPI_Request* request) { MPI_Comm_iflush_buffer(own.comm, request); },
              [&] { return MPI_Comm_flush_buffer(own.comm); });
}

TEST_CASE("a buffered send outlives its communicator's buffer", "[sessions]") {
  MPI_Message message = MPI_MESSAGE_NULL;
  {
    const library own;
    MPI_Comm_attach_buffer(own.comm, MPI_BUFFER_AUTOMATIC, 0);
    bsend_long(own.comm);
    MPI_Mprobe(0, 0, own.comm, &message, MPI_STATUS_IGNORE);
  }
  ints received(100'000);
  MPI_Mrecv(received.data(), 100'000, MPI_INT, &message, MPI_STATUS_IGNORE);
  CHECK(received == long_message());
}
