#include "tests/mpi/window_support.hpp"

#include <thread>

namespace missive::test {
namespace {

/// One frame, several, and a message of its own.
constexpr std::array counts{1, 9'000, 70'000};

bool same(const ints& one, const ints& other) {
  return one == other;
}

/// A committed type of `count` ints, `stride` apart.
class spaced {
public:
  spaced(int count, int stride, bool listed = false) {
    ints places = series(count);
    for (int& place : places)
      place *= stride;
    if (listed)
      MPI_Type_create_indexed_block(count, 1, places.data(), MPI_INT, &type);
    else
      MPI_Type_vector(count, 1, stride, MPI_INT, &type);
    MPI_Type_commit(&type);
  }
  spaced(const spaced&) = delete;
  spaced& operator=(const spaced&) = delete;
  ~spaced() { MPI_Type_free(&type); }

  MPI_Datatype type = MPI_DATATYPE_NULL;
};

ints spread(const ints& values, std::size_t stride) {
  ints result(values.size() * stride);
  for (std::size_t index = 0; index < values.size(); ++index)
    result[index * stride] = values[index];
  return result;
}

} // namespace

TEMPLATE_TEST_CASE("puts, gets and accumulates reach every kind of window", "[windows]", int,
                   MPI_Count) {
  for (const memory where : all_memories) {
    for (const int count : counts) {
      CAPTURE(where, count);
      const int_window win(where, count);
      const MPI_Aint there = win.at(right());
      const ints sent = series(count, rank_in());
      const ints ones(count, 1);
      ints got(count);
      MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
      SIZED(MPI_Put)(sent.data(), count, MPI_INT, right(), there, count, MPI_INT, win);
      MPI_Win_fence(0, win);
      CHECK(win.is(series(count, left())));
      SIZED(MPI_Get)(got.data(), count, MPI_INT, right(), there, count, MPI_INT, win);
      MPI_Win_fence(0, win);
      CHECK(same(got, sent));
      // The second sees the first.
      SIZED(MPI_Accumulate)(ones.data(), count, MPI_INT, right(), there, count, MPI_INT, MPI_SUM,
                            win);
      SIZED(MPI_Get_accumulate)(ones.data(), count, MPI_INT, got.data(), count, MPI_INT, right(),
                                there, count, MPI_INT, MPI_SUM, win);
      MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
      CHECK(same(got, series(count, rank_in() + 1)));
      CHECK(win.is(series(count, left() + 2)));
    }
  }
}

TEMPLATE_TEST_CASE("a request frees the origin's buffers", "[windows]", int, MPI_Count) {
  for (const memory where : all_memories) {
    for (const int count : {1, 70'000}) {
      CAPTURE(where, count);
      const int_window win(where, count);
      const MPI_Aint there = win.at(right());
      ints data = series(count, 7);
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right(), 0, win);
      SIZED(MPI_Rput)(data.data(), count, MPI_INT, right(), there, count, MPI_INT, win, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      std::ranges::fill(data, 2);
      MPI_Win_flush(right(), win);
      SIZED(MPI_Raccumulate)(data.data(), count, MPI_INT, right(), there, count, MPI_INT, MPI_SUM,
                             win, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      SIZED(MPI_Rget_accumulate)(nullptr, -1, MPI_DATATYPE_NULL, data.data(), count, MPI_INT,
                                 right(), there, count, MPI_INT, MPI_NO_OP, win, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      CHECK(same(data, series(count, 9)));
      std::ranges::fill(data, 0);
      SIZED(MPI_Rget)(data.data(), count, MPI_INT, right(), there, count, MPI_INT, win, &request);
      for (int done = 0; done == 0;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      CHECK(same(data, series(count, 9)));
      MPI_Win_unlock(right(), win);
    }
  }
}

TEST_CASE("both sides of an access may have gaps", "[windows]") {
  for (const memory where : {memory::allocated, memory::heap, memory::attached}) {
    for (const int count : {5, 40'000}) {
      CAPTURE(where, count);
      const int_window win(where, 3 * static_cast<std::size_t>(count));
      const MPI_Aint there = win.at(right());
      const ints sent = spread(series(count, rank_in()), 2);
      ints old(sent.size());
      ints got(count);
      MPI_Win_lock_all(0, win);
      {
        // The types are freed while the accesses are under way.
        const spaced near(count, 2);
        const spaced far(count, 3, true);
        MPI_Put(sent.data(), 1, near.type, right(), there, 1, far.type, win);
        MPI_Win_flush_all(win);
        MPI_Get_accumulate(sent.data(), 1, near.type, old.data(), 1, near.type, right(), there, 1,
                           far.type, MPI_BXOR, win);
        MPI_Accumulate(sent.data(), 1, near.type, right(), there, 1, far.type, MPI_MAX, win);
        MPI_Win_flush(right(), win);
        MPI_Get(got.data(), count, MPI_INT, right(), there, 1, far.type, win);
      }
      MPI_Win_flush_local_all(win);
      CHECK(same(old, sent));
      CHECK(same(got, series(count, rank_in())));
      MPI_Barrier(MPI_COMM_WORLD);
      MPI_Win_sync(win);
      CHECK(win.is(spread(series(count, left()), 3)));
      MPI_Win_unlock_all(win);
    }
  }
}

TEST_CASE("a target's type may run backwards, and hold pairs", "[windows]") {
  struct pair {
    double value;
    int index;
  };
  MPI_Datatype backwards = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_DOUBLE_INT, 0, -MPI_Aint{sizeof(pair)}, &backwards);
  MPI_Type_commit(&backwards);
  for (const memory where : all_memories) {
    const int_window win(where, 2 * sizeof(pair) / sizeof(int));
    const std::array own{pair{1.0 + rank_in(), rank_in()}, pair{9.0 - rank_in(), rank_in()}};
    MPI_Win_fence(0, win);
    MPI_Accumulate(own.data(), 2, MPI_DOUBLE_INT, 0, win.at(0, sizeof(pair) / sizeof(int)), 2,
                   backwards, MPI_MAXLOC, win);
    MPI_Win_fence(0, win);
    std::array<pair, 2> got{};
    MPI_Get(got.data(), 2, MPI_DOUBLE_INT, 0, win.at(0), 2, MPI_DOUBLE_INT, win);
    MPI_Win_fence(0, win);
    CHECK((got[0].value == 9 && got[0].index == 0));
    CHECK((got[1].value == size_of() && got[1].index == size_of() - 1));
  }
  MPI_Type_free(&backwards);
}

TEST_CASE("atomic calls of all ranks and threads lose nothing", "[windows]") {
  constexpr int threads = 3;
  constexpr int rounds = 40;
  constexpr int count = 300;
  for (const memory where : all_memories) {
    CAPTURE(where);
    const int_window win(where, count);
    const ints ones(count, 1);
    std::array<long, threads> tickets{};
    MPI_Win_lock_all(0, win);
    const auto work = [&](long& sum) {
      for (int round = 0; round < rounds; ++round) {
        int ticket = -1;
        MPI_Fetch_and_op(ones.data(), &ticket, MPI_INT, 0, win.at(0), MPI_SUM, win);
        MPI_Accumulate(ones.data(), count - 1, MPI_INT, 0, win.at(0, 1), count - 1, MPI_INT,
                       MPI_SUM, win);
        MPI_Accumulate(ones.data(), 1, MPI_INT, 0, win.at(0, 1), 1, MPI_INT, MPI_SUM, win);
        MPI_Win_flush_local(0, win);
        sum += ticket;
      }
    };
    {
      std::array<std::jthread, threads> workers;
      for (int index = 0; index < threads; ++index)
        workers[index] = std::jthread(work, std::ref(tickets[index]));
    }
    MPI_Win_unlock_all(win);
    long sum = std::reduce(tickets.begin(), tickets.end());
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    const int total = size_of() * threads * rounds;
    CHECK(sum == long{total} * (total - 1) / 2);
    ints expected(count, total);
    expected[1] *= 2;
    CHECK((rank_in() != 0 || win.is(expected)));
  }
}

TEST_CASE("one rank wins a compare-and-swap", "[windows]") {
  for (const memory where : all_memories) {
    const int_window win(where, 1);
    const int mark = rank_in() + 1;
    int seen = 0;
    MPI_Win_fence(0, win);
    MPI_Compare_and_swap(&mark, &seen, &seen, MPI_INT, 0, win.at(0), win);
    MPI_Win_fence(0, win);
    int winner = win.own[0];
    MPI_Bcast(&winner, 1, MPI_INT, 0, MPI_COMM_WORLD);
    CHECK(winner != 0);
    CHECK(seen == (winner == mark ? 0 : winner));
  }
}

TEST_CASE("a flood of accesses is held back, and none is lost", "[windows]") {
  constexpr int count = 6000;
  const int_window win(memory::heap, count);
  const ints sent = series(count, rank_in());
  ints got(count);
  MPI_Win_fence(0, win);
  for (int index = 0; index < count; ++index)
    MPI_Accumulate(&sent[index], 1, MPI_INT, right(), index, 1, MPI_INT, MPI_REPLACE, win);
  for (int index = 0; index < count; ++index)
    MPI_Fetch_and_op(nullptr, &got[index], MPI_INT, right(), index, MPI_NO_OP, win);
  MPI_Win_fence(0, win);
  CHECK(same(got, sent));
}

TEST_CASE("wrong accesses are refused", "[windows]") {
  const int_window win(memory::allocated, 4);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  ints data(8);
  int* const own = data.data();
  const spaced wide(2, 4);
  MPI_Op custom = MPI_OP_NULL;
  MPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, 1, &custom);
  MPI_Win_fence(0, win);
  CHECK_FAILS(MPI_Put(own, 2, MPI_INT, 0, 3, 2, MPI_INT, win), MPI_ERR_RMA_RANGE,
              "bytes 12 to 19 of rank 0's window, which has 16 bytes");
  CHECK_FAILS(MPI_Get(own, 2, MPI_INT, 0, 0, 1, wide.type, win), MPI_ERR_RMA_RANGE, "0 to 19");
  CHECK_FAILS(MPI_Fetch_and_op(own, own + 1, MPI_INT, 0, MPI_Aint{1} << 62, MPI_SUM, win),
              MPI_ERR_RMA_RANGE, "18446744073709551616");
  CHECK_FAILS(MPI_Put(own, 1, MPI_INT, 0, -1, 1, MPI_INT, win), MPI_ERR_DISP, "target_disp is -1");
  CHECK_FAILS(MPI_Put(own, 1, MPI_INT, size_of(), 0, 1, MPI_INT, win), MPI_ERR_RANK, "target_rank");
  CHECK_FAILS(MPI_Put(own, 2, MPI_INT, 0, 0, 1, MPI_INT, win), MPI_ERR_TRUNCATE, "8 bytes");
  CHECK_FAILS(MPI_Get(own, 1, MPI_INT, 0, 0, 2, MPI_INT, win), MPI_ERR_TRUNCATE, "8 bytes");
  CHECK_FAILS(MPI_Accumulate(own, 1, MPI_INT, 0, 0, 1, MPI_FLOAT, MPI_SUM, win), MPI_ERR_TYPE,
              "same predefined");
  CHECK_FAILS(MPI_Accumulate(own, 1, MPI_INT, 0, 0, 1, MPI_INT, custom, win), MPI_ERR_OP,
              "only predefined");
  CHECK_FAILS(MPI_Accumulate(own, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_NO_OP, win), MPI_ERR_OP,
              "MPI_NO_OP");
  CHECK_FAILS(MPI_Accumulate(own, 1, MPI_FLOAT, 0, 0, 1, MPI_FLOAT, MPI_BAND, win), MPI_ERR_OP,
              "isn't defined");
  CHECK_FAILS(MPI_Compare_and_swap(own, own, own, MPI_FLOAT, 0, 0, win), MPI_ERR_TYPE, "integer");
  CHECK_FAILS(MPI_Fetch_and_op(own, own, wide.type, 0, 0, MPI_SUM, win), MPI_ERR_TYPE, "derived");
  CHECK(MPI_Put(own, 8, MPI_INT, MPI_PROC_NULL, 99, 8, MPI_INT, win) == MPI_SUCCESS);
  CHECK(MPI_Put(own, 0, MPI_INT, 0, 99, 0, MPI_INT, win) == MPI_SUCCESS);
  MPI_Win_fence(0, win);
  CHECK(win.is(ints(4)));
  MPI_Op_free(&custom);
}

TEST_CASE("a dynamic window refuses memory that is not attached", "[windows]") {
  constexpr int large = 50'000;
  const int_window win(memory::attached, 5);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  CHECK_FAILS(MPI_Win_attach(win, &win.own[4], 8), MPI_ERR_RMA_ATTACH, "attached already");
  CHECK_FAILS(MPI_Win_detach(win, &win.own[1]), MPI_ERR_ARG, "no memory was attached");
  MPI_Win_detach(win, win.own.data());
  MPI_Win_attach(win, win.own.data(), sizeof(int));
  MPI_Win_attach(win, &win.own[4], sizeof(int));
  MPI_Barrier(MPI_COMM_WORLD);

  ints data(large, 3);
  const MPI_Aint there = win.at(right());
  MPI_Win_lock(MPI_LOCK_SHARED, right(), 0, win);
  for (const int count : {2, large}) {
    MPI_Put(data.data(), count, MPI_INT, right(), there, count, MPI_INT, win);
    CHECK_FAILS(MPI_Win_flush(right(), win), MPI_ERR_RMA_RANGE, "has not attached");
    MPI_Request request = MPI_REQUEST_NULL;
    const int code =
        MPI_Rget(data.data(), count, MPI_INT, right(), there, count, MPI_INT, win, &request);
    CHECK(code == MPI_SUCCESS);
    CHECK_FAILS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_RMA_RANGE, "has not attached");
  }
  // Only the gap is outside.
  const spaced ends(2, 4);
  MPI_Put(data.data(), 2, MPI_INT, right(), there, 1, ends.type, win);
  CHECK(MPI_Win_unlock(right(), win) == MPI_SUCCESS);
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK(win.values() == ints{3, 0, 0, 0, 3});
}

} // namespace missive::test
