#include "tests/cuda/support.hpp"

namespace missive::test {
namespace {

/// Puts, accumulates and gets between `near` memory and the right rank's window in `far` memory.
void access_around(kind near, kind far, bool is_dynamic, int count, int gap) {
  CAPTURE(near, far, is_dynamic, count, gap);
  const shape there(count, gap == 0 ? 0 : 3, gap);
  const array exposed(far, there.empty());
  const auto bytes = static_cast<MPI_Aint>(there.empty().size() * sizeof(int));
  MPI_Win win = MPI_WIN_NULL;
  MPI_Aint at = 0;
  if (is_dynamic) {
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_attach(win, exposed.data(), bytes);
    MPI_Get_address(exposed.data(), &at);
    MPI_Sendrecv_replace(&at, 1, MPI_AINT, left(), 0, right(), 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
  } else {
    MPI_Win_create(exposed.data(), bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  }
  const array sent(near, series(count, rank_in()));
  const array ones(near, ints(count, 1));
  const array got(near, ints(count));
  MPI_Win_fence(0, win);
  MPI_Put(sent.data(), count, MPI_INT, right(), at, 1, there.type, win);
  MPI_Win_fence(0, win);
  MPI_Accumulate(ones.data(), count, MPI_INT, right(), at, 1, there.type, MPI_SUM, win);
  MPI_Get_accumulate(ones.data(), count, MPI_INT, got.data(), count, MPI_INT, right(), at, 1,
                     there.type, MPI_SUM, win);
  MPI_Win_fence(0, win);
  CHECK(got.is(series(count, rank_in() + 1)));
  MPI_Get(got.data(), count, MPI_INT, right(), at, 1, there.type, win);
  MPI_Win_fence(0, win);
  CHECK(got.is(series(count, rank_in() + 2)));
  CHECK(exposed.is(there.holding(left() + 2)));
  MPI_Win_free(&win);
}

} // namespace

TEST_CASE("origins and windows may be on a GPU", "[windows]") {
  const using_gpu gpu;
  for (const auto& [near, far] : {std::pair{kind::device, kind::pageable},
                                  {kind::pageable, kind::device},
                                  {kind::device, kind::device}})
    for (const int count : {6, 60'000})
      for (const int gap : {0, 1})
        access_around(near, far, count == 6 && gap == 1, count, gap);
}

TEST_CASE("a GPU's buffers reach an allocated window", "[windows]") {
  const using_gpu gpu;
  int* base = nullptr;
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
  const array words(kind::device, ints{5, 7, 0});
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right(), 0, win);
  MPI_Put(words.data(), 1, MPI_INT, right(), 0, 1, MPI_INT, win);
  MPI_Win_flush(right(), win);
  MPI_Compare_and_swap(words.data() + 1, words.data(), words.data() + 2, MPI_INT, right(), 0, win);
  MPI_Win_unlock(right(), win);
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK((*base == 7 && words.is({5, 7, 5})));
  MPI_Win_free(&win);
}

TEST_CASE("atomic calls on a GPU's memory lose nothing", "[windows]") {
  constexpr int rounds = 30;
  const using_gpu gpu;
  const array counter(kind::device, ints{0});
  const int one = 1;
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_create(counter.data(), sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_fence(0, win);
  for (int round = 0; round < rounds; ++round)
    MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
  MPI_Win_fence(0, win);
  CHECK(counter.is({rank_in() == 0 ? rounds * size_of() : 0}));
  MPI_Win_free(&win);
}

} // namespace missive::test
