#include "tests/cuda/support.hpp"

#include <cstdlib>
#include <list>

namespace missive::test {
namespace {

/// In ints: eager, and in several chunks.
constexpr int small = 6;
constexpr int large = 300'000;

using pairing = std::pair<kind, kind>;
const std::vector<pairing> main_pairings{
    {kind::device, kind::device}, {kind::device, kind::pageable}, {kind::pageable, kind::device},
    {kind::pinned, kind::device}, {kind::device, kind::pinned},   {kind::pool, kind::managed}};

/// Runs `check(from, to, count)` for the pairings that take different ways.
template <class Check>
void for_main_cases(Check check) {
  const using_gpu gpu;
  for (const auto& [from, to] : main_pairings) {
    for (const int count : {small, large}) {
      CAPTURE(from, to, count);
      check(from, to, count);
    }
  }
}

} // namespace

TEST_CASE("every pairing of memory kinds works, contiguous and strided", "[messages][pairs]") {
  const using_gpu gpu;
  for (const int count : {0, small, 32'760, 32'772, large}) {
    const shape flat(count);
    const shape strided(count, 3, 2);
    for (const kind from : all_kinds) {
      for (const kind to : all_kinds) {
        CAPTURE(count, from, to);
        pass_around(from, flat, to, flat);
        pass_around(from, strided, to, strided);
      }
    }
  }
}

TEST_CASE("an RDMA device moves GPU memory itself where it may", "[rdma]") {
  const using_gpu gpu;
  const bool may =
      std::getenv("STAND_IN_PEER_MEMORY") != nullptr && std::getenv("MISSIVE_CUDA_RDMA") == nullptr;
  for (const auto& [from, to] : main_pairings) {
    CAPTURE(from, to);
    const array source(from, series(large, rank_in()));
    const array target(to, large);
    delay(nullptr);
    const std::size_t before = CONTROL(stand_in_bytes_over_the_bus)();
    MPI_Sendrecv(source.data(), large, MPI_INT, right(), 0, target.data(), large, MPI_INT, left(),
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    const std::size_t staged = CONTROL(stand_in_bytes_over_the_bus)() - before;
    CHECK((staged == 0) == (may && from != kind::pool));
    CHECK(target.is(series(large, left())));
  }
}

TEST_CASE("256 MB arrive", "[largest]") {
  const using_gpu gpu;
  constexpr int count = 64 << 20;
  const shape flat(count);
  const shape strided(count, 4096, 4);
  const auto one_way = [](kind from, const shape& sent, kind to, const shape& received) {
    CAPTURE(from, to);
    const array own(rank_in() == 0 ? from : to,
                    rank_in() == 0 ? sent.holding(7) : received.empty());
    if (rank_in() == 0) {
      MPI_Send(own.data(), 1, sent.type, 1, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(own.data(), 1, received.type, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      CHECK(own.is(received.holding(7)));
    }
  };
  one_way(kind::device, strided, kind::device, flat);
  one_way(kind::pool, flat, kind::virtual_memory, strided);
  // The other pairings take the same two ways, and on the stand-in half a minute.
  if (CONTROL(stand_in_calls) == nullptr || std::getenv("EVERY_PAIRING") != nullptr)
    for (const kind from : all_kinds)
      for (const kind to : all_kinds)
        one_way(from, from < to ? flat : strided, to, from <= to ? flat : strided);
}

TEST_CASE("the two ends may lay their data out differently", "[messages]") {
  for_main_cases([](kind from, kind to, int count) {
    pass_around(from, shape(count, 2, 1), to, shape(count));
    pass_around(from, shape(count), to, shape(count, 6, 2));
  });
}

TEST_CASE("irregular and nested datatypes pack and unpack as on the host", "[messages]") {
  const using_gpu gpu;
  MPI_Datatype listed = MPI_DATATYPE_NULL;
  MPI_Datatype mixed = MPI_DATATYPE_NULL;
  MPI_Datatype backwards = MPI_DATATYPE_NULL;
  const ints places{9, 0, 4, 2, 14, 7, 11, 20, 17, 25};
  MPI_Type_create_indexed_block(10, 1, places.data(), MPI_INT, &listed);
  const std::array<MPI_Datatype, 3> members{MPI_CHAR, listed, MPI_SHORT};
  const std::array<MPI_Aint, 3> offsets{1, 8, 250};
  MPI_Type_create_struct(3, ints{3, 2, 5}.data(), offsets.data(), members.data(), &mixed);
  MPI_Type_create_hvector(3, 1, -400, mixed, &backwards);
  for (MPI_Datatype* const type : {&listed, &mixed, &backwards}) {
    MPI_Type_commit(type);
    const auto round_trip = [&](kind laid_out, kind flat) {
      const array source(laid_out, series(4000));
      const array packed(flat, ints(1000, -1));
      const array target(laid_out, ints(4000, -1));
      int end = 3;
      int position = 3;
      MPI_Pack(source.data() + 200, 9, *type, packed.data(), 4000, &end, MPI_COMM_WORLD);
      MPI_Unpack(packed.data(), end, &position, target.data() + 200, 9, *type, MPI_COMM_WORLD);
      return std::pair(packed.read(), target.read());
    };
    for (const auto& [laid_out, flat] : main_pairings)
      CHECK((round_trip(laid_out, flat) == round_trip(kind::pageable, kind::pageable)));
  }
  for (MPI_Datatype* const type : {&listed, &mixed, &backwards})
    MPI_Type_free(type);
}

TEST_CASE("every send mode takes a GPU buffer, and lets go of it", "[messages]") {
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  for_main_cases([](kind from, kind to, int count) {
    for (const auto send : {MPI_Send, MPI_Ssend, MPI_Bsend, MPI_Rsend}) {
      const array source(from, series(count, rank_in()));
      const array target(to, count);
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Irecv(target.data(), count, MPI_INT, left(), 0, MPI_COMM_WORLD, &request);
      MPI_Barrier(MPI_COMM_WORLD);
      send(source.data(), count, MPI_INT, right(), 0, MPI_COMM_WORLD);
      source.write(ints(count));
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      CHECK(target.is(series(count, left())));
    }
  });
  void* detached = nullptr;
  int size = 0;
  MPI_Buffer_detach(static_cast<void*>(&detached), &size);
}

TEST_CASE("a small send doesn't wait for its receive, and a synchronous one does", "[messages]") {
  const using_gpu gpu;
  const array data(kind::device, series(small));
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Issend(data.data(), small, MPI_INT, right(), 1, MPI_COMM_WORLD, &request);
  MPI_Send(data.data(), small, MPI_INT, right(), 2, MPI_COMM_WORLD);
  int is_done = 1;
  MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
  CHECK(is_done == 0);
  MPI_Barrier(MPI_COMM_WORLD);
  for (const int tag : {2, 1}) {
    ints received(small);
    MPI_Recv(received.data(), small, MPI_INT, left(), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(received == series(small));
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST_CASE("many messages from and to any memory keep their order", "[messages]") {
  const using_gpu gpu;
  constexpr int messages = 36;
  const auto count_in = [](int index) { return index % 4 == 1 ? small : 40'000; };
  std::list<array> sources;
  std::list<array> targets;
  std::vector<MPI_Request> requests;
  for (int index = 0; index < messages; ++index) {
    sources.emplace_back(all_kinds[index % 6], series(count_in(index), index));
    targets.emplace_back(all_kinds[index / 6], count_in(index));
  }
  delay(nullptr);
  for (int index = 0; const array& source : sources)
    MPI_Isend(source.data(), count_in(index++), MPI_INT, right(), 0, MPI_COMM_WORLD,
              &requests.emplace_back());
  for (int index = 0; const array& target : targets)
    MPI_Irecv(target.data(), count_in(index++), MPI_INT, left(), 0, MPI_COMM_WORLD,
              &requests.emplace_back());
  MPI_Waitall(2 * messages, requests.data(), MPI_STATUSES_IGNORE);
  for (int index = 0; const array& target : targets) {
    CHECK(target.is(series(count_in(index), index)));
    ++index;
  }
}

TEST_CASE("a probed message may be truncated, or be shorter than its buffer", "[messages]") {
  const scratch_comm comm;
  for_main_cases([&](kind from, kind to, int count) {
    for (const int room : {0, count / 2, count + 3}) {
      const array source(from, series(count));
      const array target(to, ints(count + 3, -1));
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Message message = MPI_MESSAGE_NULL;
      MPI_Status status;
      MPI_Isend(source.data(), count, MPI_INT, right(), 0, comm, &request);
      MPI_Mprobe(left(), 0, comm, &message, &status);
      CHECK(count_of(status) == count);
      const int code = MPI_Mrecv(target.data(), room, MPI_INT, &message, &status);
      CHECK(class_of(code) == (room < count ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
      CHECK(count_of(status) == std::min(room, count));
      ints expected = series(std::min(room, count));
      expected.resize(count + 3, -1);
      CHECK(target.is(expected));
      CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    }
  });
}

TEST_CASE("unmatched transfers can be cancelled", "[messages]") {
  const using_gpu gpu;
  const array data(kind::device, large);
  std::array<MPI_Request, 2> requests{};
  MPI_Irecv(data.data(), 1, MPI_INT, left(), 1, MPI_COMM_WORLD, requests.data());
  MPI_Isend(data.data() + 1, large - 1, MPI_INT, right(), 2, MPI_COMM_WORLD, &requests[1]);
  for (MPI_Request& request : requests) {
    MPI_Status status;
    int is_cancelled = 0;
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    CHECK(is_cancelled == 1);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_CASE("a buffer is replaced", "[messages]") {
  for_main_cases([](kind from, kind to, int count) {
    const shape strided(count, 3, 1);
    const array data(rank_in() == 0 ? from : to, strided.holding(rank_in()));
    MPI_Sendrecv_replace(data.data(), 1, strided.type, right(), 0, left(), 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    CHECK(data.is(strided.holding(left())));
  });
}

TEST_CASE("persistent and partitioned transfers start again", "[messages]") {
  for_main_cases([](kind from, kind to, int count) {
    // The sender's partitions end inside the receiver's one element.
    const shape strided(count, 3, 1);
    const array source(from, count);
    const array target(to, strided.empty());
    for (const bool is_partitioned : {false, true}) {
      std::array<MPI_Request, 2> requests{};
      if (is_partitioned) {
        MPI_Psend_init(source.data(), 3, count / 3, MPI_INT, right(), 0, MPI_COMM_WORLD,
                       MPI_INFO_NULL, requests.data());
        MPI_Precv_init(target.data(), 1, 1, strided.type, left(), 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &requests[1]);
      } else {
        MPI_Send_init(source.data(), count, MPI_INT, right(), 0, MPI_COMM_WORLD, requests.data());
        MPI_Recv_init(target.data(), 1, strided.type, left(), 0, MPI_COMM_WORLD, &requests[1]);
      }
      for (const int first : {10, 20}) {
        source.write(series(count, first));
        MPI_Startall(2, requests.data());
        if (is_partitioned)
          MPI_Pready_range(0, 2, requests[0]);
        MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
        CHECK(target.is(strided.holding(first)));
      }
      for (MPI_Request& request : requests)
        MPI_Request_free(&request);
    }
  });
}

TEST_CASE("transfers wait for the default stream", "[messages]") {
  for_main_cases([](kind from, kind to, int count) {
    const array fresh(kind::device, series(count, 1));
    const array stale(kind::device, series(count, 2));
    const auto is_on_host = [](kind where) { return where <= kind::pinned; };
    const array source(from, series(count, is_on_host(from) ? 1 : 3));
    const array target(to, count);
    delay(nullptr);
    if (!is_on_host(from))
      must(cuMemcpyAsync(source.address(), fresh.address(), count * sizeof(int), nullptr));
    if (!is_on_host(to))
      must(cuMemcpyAsync(target.address(), stale.address(), count * sizeof(int), nullptr));
    MPI_Sendrecv(source.data(), count, MPI_INT, right(), 0, target.data(), count, MPI_INT, left(),
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(target.is(series(count, 1)));
  });
}

} // namespace missive::test
