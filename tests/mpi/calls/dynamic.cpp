// What one job can try by itself. tests/dynamic has the rest.

#include "tests/mpi/support.hpp"

#include <array>

using namespace missive::test;

namespace {

using port_name = std::array<char, MPI_MAX_PORT_NAME>;

/// A port of the last rank, whose name all ranks know.
struct shared_port {
  shared_port() {
    if (rank_in() == owner)
      MPI_Open_port(MPI_INFO_NULL, name.data());
    MPI_Bcast(name.data(), MPI_MAX_PORT_NAME, MPI_CHAR, owner, MPI_COMM_WORLD);
  }

  ~shared_port() {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_in() == owner)
      MPI_Close_port(name.data());
  }

  int owner = size_of() - 1;
  port_name name{};
};

struct one_hint {
  one_hint(const char* key, const char* value) {
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
  }
  ~one_hint() { MPI_Info_free(&info); }

  MPI_Info info = MPI_INFO_NULL;
};

} // namespace

TEST_CASE("a port joins two groups of one job", "[dynamic]") {
  if (size_of() == 1)
    return;
  const shared_port port;
  const bool serves = rank_in() >= size_of() / 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, serves, 0, &half);
  if (serves)
    MPI_Comm_accept(port.name.data(), MPI_INFO_NULL, size_of(half) - 1, half, &both);
  else
    MPI_Comm_connect(rank_in() == 0 ? port.name.data() : nullptr, MPI_INFO_NULL, 0, half, &both);
  int others = 0;
  const int one = 1;
  MPI_Allreduce(&one, &others, 1, MPI_INT, MPI_SUM, both);
  CHECK(others == size_of() - size_of(half));
  MPI_Comm_disconnect(&both);
  CHECK(both == MPI_COMM_NULL);
  MPI_Comm_free(&half);
}

TEST_CASE("disconnecting finishes the requests that were freed", "[dynamic]") {
  constexpr int count = 200'000;
  const ints sent = series(count, rank_in());
  ints received(count);
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  std::array<MPI_Request, 2> requests{};
  MPI_Irecv(received.data(), count, MPI_INT, left(), 0, comm, requests.data());
  MPI_Isend(sent.data(), count, MPI_INT, right(), 0, comm, &requests[1]);
  for (MPI_Request& request : requests)
    MPI_Request_free(&request);
  MPI_Comm_disconnect(&comm);
  CHECK((received == series(count, left())));
}

TEST_CASE("all ranks hear of a port that is no good", "[dynamic]") {
  const returning_errors guard;
  const scratch_comm comm;
  MPI_Comm made = MPI_COMM_NULL;
  for (const char* name :
       {"", "host:27", "missive:", "missive:0123456789abcdef0123456789abcdef:zz"}) {
    CHECK_FAILS(MPI_Comm_connect(name, MPI_INFO_NULL, 0, comm, &made), MPI_ERR_PORT,
                "not one that");
    CHECK_FAILS(MPI_Comm_accept(name, MPI_INFO_NULL, 0, comm, &made), MPI_ERR_PORT, "not opened");
    CHECK_FAILS(MPI_Close_port(name), MPI_ERR_PORT, "not opened");
  }
  const one_hint limit("timeout", "soon");
  CHECK_FAILS(MPI_Comm_connect("", limit.info, 0, comm, &made), MPI_ERR_ARG, "timeout");
  CHECK_FAILS(MPI_Comm_join(-1, &made), MPI_ERR_ARG, "not a stream socket");
  CHECK(made == MPI_COMM_NULL);
}

TEST_CASE("a name is found until it is unpublished", "[dynamic]") {
  const returning_errors guard;
  const shared_port port;
  // No other job on this host has it.
  const std::string service = "tests " + std::string(port.name.data()).substr(0, 16);
  const char* const name = port.name.data();
  port_name found{};
  if (rank_in() == port.owner) {
    CHECK_FAILS(MPI_Unpublish_name(service.c_str(), MPI_INFO_NULL, name), MPI_ERR_SERVICE, "tests");
    CHECK(MPI_Publish_name(service.c_str(), MPI_INFO_NULL, name) == MPI_SUCCESS);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK_FAILS(MPI_Publish_name(service.c_str(), MPI_INFO_NULL, "x"), MPI_ERR_SERVICE, "already");
  CHECK_FAILS(MPI_Unpublish_name(service.c_str(), MPI_INFO_NULL, "x"), MPI_ERR_SERVICE,
              "that port");
  CHECK(MPI_Lookup_name(service.c_str(), MPI_INFO_NULL, found.data()) == MPI_SUCCESS);
  CHECK(std::string(found.data()) == name);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank_in() == port.owner)
    CHECK(MPI_Unpublish_name(service.c_str(), MPI_INFO_NULL, name) == MPI_SUCCESS);
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK_FAILS(MPI_Lookup_name(service.c_str(), MPI_INFO_NULL, found.data()), MPI_ERR_NAME, "tests");
}

TEST_CASE("all ranks hear why a spawn failed", "[dynamic]") {
  const scratch_comm comm;
  MPI_Comm made = MPI_COMM_WORLD;
  MPI_Comm_get_parent(&made);
  CHECK(made == MPI_COMM_NULL);
  ints codes(3, MPI_SUCCESS);
  const auto spawn = [&](const char* program, int count, MPI_Info info) {
    return MPI_Comm_spawn(program, MPI_ARGV_NULL, count, info, 0, comm, &made, codes.data());
  };
  CHECK_FAILS(spawn("./no such program", 2, MPI_INFO_NULL), MPI_ERR_SPAWN, "cannot run ./no such");
  CHECK(codes == ints{MPI_ERR_SPAWN, MPI_ERR_SPAWN, MPI_SUCCESS});
  CHECK_FAILS(spawn("true", 1, one_hint("wdir", "/no such").info), MPI_ERR_SPAWN, "/no such");
  CHECK_FAILS(spawn("true", 1, one_hint("soft", "2:8").info), MPI_ERR_SPAWN, "no process");
  CHECK_FAILS(spawn("true", 1, one_hint("soft", "1:x").info), MPI_ERR_ARG, "soft");
  CHECK_FAILS(spawn("true", 1, one_hint("env", "A").info), MPI_ERR_ARG, "NAME=VALUE");
  CHECK_FAILS(spawn("true", -1, MPI_INFO_NULL), MPI_ERR_ARG, "maxprocs");

  std::string program = "true";
  std::array commands{program.data(), program.data()};
  const std::array<MPI_Info, 2> infos{MPI_INFO_NULL, MPI_INFO_NULL};
  CHECK_FAILS(MPI_Comm_spawn_multiple(2, commands.data(), MPI_ARGVS_NULL, ints{1, 2}.data(),
                                      infos.data(), 0, comm, &made, codes.data()),
              MPI_ERR_SPAWN, "without calling MPI_Init");
  CHECK(codes == ints(3, MPI_ERR_SPAWN));
}
