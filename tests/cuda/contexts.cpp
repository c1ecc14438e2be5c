#include "tests/cuda/support.hpp"

#include <list>
#include <thread>

namespace missive::test {

TEST_CASE("a thread with no context sends and receives, and is left with none", "[contexts]") {
  const using_gpu gpu;
  for (const kind where : {kind::device, kind::pool, kind::virtual_memory}) {
    for (const int count : {2, 100'000}) {
      const array data(where, series(count, rank_in()));
      CUcontext current = nullptr;
      std::thread([&] {
        MPI_Sendrecv_replace(data.data(), count, MPI_INT, right(), 0, left(), 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        cuCtxGetCurrent(&current);
      }).join();
      CHECK(current == nullptr);
      CHECK(data.is(series(count, left())));
    }
  }
}

TEST_CASE("buffers may be on a GPU that isn't current, and whose context is new", "[contexts]") {
  const using_gpu gpu;
  int gpus = 0;
  must(cuDeviceGetCount(&gpus));
  if (gpus < 2)
    return;
  const shape strided(100'000, 4, 1);
  // The second round's context has the first one's handle.
  for (int round = 0; round < 2; ++round) {
    const array near(kind::device, strided.empty());
    const using_gpu other(1);
    const array far(kind::device, strided.holding(rank_in()));
    const using_gpu again;
    for (const int peer : {rank_in(), right()}) {
      MPI_Sendrecv(far.data(), 1, strided.type, peer, 0, near.data(), 1, strided.type, peer, 0,
                   MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      CHECK(near.is(strided.holding(peer)));
    }
  }
  unsigned flags = 0;
  int is_active = 1;
  must(cuDevicePrimaryCtxGetState(1, &flags, &is_active));
  CHECK(is_active == 0);
}

TEST_CASE("an allocation is mapped once, and a new one at its address anew", "[contexts]") {
  const using_gpu gpu;
  constexpr int count = 40'000;
  const auto opened = [] {
    return has_every_feature() ? CONTROL(stand_in_calls)("cuIpcOpenMemHandle_v2") : 0;
  };
  const array target(kind::device, count);
  const std::size_t before = opened();
  for (int round = 0; round < 3; ++round) {
    const array source(kind::device, series(count + 3, 100 * round));
    for (int skipped = 0; skipped < 3; ++skipped) {
      MPI_Sendrecv(source.data() + skipped, count, MPI_INT, right(), 0, target.data(), count,
                   MPI_INT, left(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      CHECK(target.is(series(count, (100 * round) + skipped)));
    }
  }
  CHECK(opened() - before == (has_every_feature() ? 3 : 0));
}

TEST_CASE("only so many allocations stay mapped", "[contexts]") {
  if (!has_every_feature())
    return;
  const using_gpu gpu;
  const array target(kind::device, 1);
  std::list<array> sources;
  for (int index = 0; index < 80; ++index) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Issend(sources.emplace_back(kind::device, 1).data(), 1, MPI_INT, right(), 0, MPI_COMM_WORLD,
               &request);
    MPI_Recv(target.data(), 1, MPI_INT, left(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  const auto calls = CONTROL(stand_in_calls);
  CHECK(calls("cuIpcOpenMemHandle_v2") - calls("cuIpcCloseMemHandle") == 64);
}

TEST_CASE("a transfer finishes while its other rank computes", "[contexts]") {
  const using_gpu gpu;
  constexpr int count = 300'000;
  const array data(kind::pool, series(count, rank_in()));
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank_in() == 0) {
    MPI_Send(data.data(), count, MPI_INT, 1, 0, MPI_COMM_WORLD);
    return;
  }
  MPI_Irecv(data.data(), count, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
  while (!data.is(series(count)))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
}

} // namespace missive::test
