#include "tests/mpi/window_support.hpp"

#include <atomic>
#include <thread>

namespace missive::test {
namespace {

using namespace std::chrono_literals;

class one_rank {
public:
  one_rank(MPI_Win win, int rank) {
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &rank, &group_);
    MPI_Group_free(&all);
  }
  one_rank(const one_rank&) = delete;
  one_rank& operator=(const one_rank&) = delete;
  ~one_rank() { MPI_Group_free(&group_); }

  operator MPI_Group() const { return group_; }

private:
  MPI_Group group_ = MPI_GROUP_NULL;
};

template <class T>
T attribute_of(MPI_Win win, int keyval) {
  T* value = nullptr;
  int found = 0;
  MPI_Win_get_attr(win, keyval, &value, &found);
  REQUIRE(found == 1);
  return *value;
}

std::string hint_of(MPI_Win win, const char* key) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Win_get_info(win, &info);
  std::array<char, 64> value{};
  int length = value.size();
  int found = 0;
  MPI_Info_get_string(info, key, &length, value.data(), &found);
  MPI_Info_free(&info);
  return value.data();
}

int last_error = MPI_SUCCESS;
void note_error(MPI_Win* /*win*/, int* code, ...) { // NOLINT: the standard's signature
  last_error = *code;
}

} // namespace

TEMPLATE_TEST_CASE("a window describes itself", "[windows]", int, MPI_Count) {
  double cell = 0;
  void* base = nullptr;
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "mpi_minimum_memory_alignment", rank_in() == 0 ? "8192" : "256");
  MPI_Info_set(hints, "accumulate_ordering", "rar,waw");
  MPI_Win created = MPI_WIN_NULL;
  MPI_Win allocated = MPI_WIN_NULL;
  SIZED(MPI_Win_create)(&cell, sizeof cell, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &created);
  SIZED(MPI_Win_allocate)(24 + rank_in(), 3, hints, MPI_COMM_WORLD, &base, &allocated);
  CHECK(reinterpret_cast<std::uintptr_t>(base) % (rank_in() == 0 ? 8192 : 256) == 0);
  cell = 2.5;
  CHECK(attribute_of<double>(created, MPI_WIN_BASE) == 2.5);
  CHECK(attribute_of<int>(created, MPI_WIN_CREATE_FLAVOR) == MPI_WIN_FLAVOR_CREATE);
  CHECK(attribute_of<int>(allocated, MPI_WIN_CREATE_FLAVOR) == MPI_WIN_FLAVOR_ALLOCATE);
  CHECK(attribute_of<MPI_Aint>(allocated, MPI_WIN_SIZE) == 24 + rank_in());
  CHECK(attribute_of<int>(allocated, MPI_WIN_DISP_UNIT) == 3);
  CHECK(attribute_of<int>(allocated, MPI_WIN_MODEL) == MPI_WIN_UNIFIED);

  CHECK(hint_of(allocated, "accumulate_ordering") == "rar,waw");
  MPI_Info_set(hints, "accumulate_ordering", "rar,");
  MPI_Info_set(hints, "no_locks", "true");
  MPI_Win_set_info(created, hints);
  CHECK(hint_of(created, "accumulate_ordering") == "rar,raw,war,waw");
  CHECK(hint_of(created, "no_locks") == "true");
  MPI_Info_free(&hints);

  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  MPI_Win_set_name(created, "cell");
  MPI_Win_get_name(created, name.data(), &length);
  CHECK(std::string(name.data(), length) == "cell");
  MPI_Win_free(&created);
  MPI_Win_free(&allocated);
  CHECK(created == MPI_WIN_NULL);
}

TEMPLATE_TEST_CASE("the parts of a shared window follow each other", "[windows]", int, MPI_Count) {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  const int rank = rank_in(host);
  for (const std::string gaps : {"false", "true"}) {
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "alloc_shared_noncontig", gaps.c_str());
    int* own = nullptr;
    MPI_Win win = MPI_WIN_NULL;
    SIZED(MPI_Win_allocate_shared)(rank * MPI_Aint{sizeof(int)}, 4, hints, host, &own, &win);
    MPI_Info_free(&hints);
    std::fill_n(own, rank, rank);
    MPI_Win_fence(0, win);
    MPI_Aint size = 0;
    by_width<TestType, int, MPI_Aint> unit = 0;
    int* first = nullptr;
    SIZED(MPI_Win_shared_query)(win, MPI_PROC_NULL, &size, &unit, &first);
    CHECK(size == (size_of(host) > 1 ? 4 : 0));
    for (int other = 1; other < size_of(host); ++other) {
      int* theirs = nullptr;
      SIZED(MPI_Win_shared_query)(win, other, &size, &unit, &theirs);
      CHECK((size == other * MPI_Aint{4} && unit == 4 && theirs[other - 1] == other));
      CHECK((theirs == first + (other * (other - 1) / 2)) == (gaps == "false" || other == 1));
    }
    MPI_Win_free(&win);
  }
  MPI_Comm_free(&host);
}

TEST_CASE("a window has attributes and an error handler", "[windows]") {
  int deletions = 0;
  int keyval = MPI_KEYVAL_INVALID;
  const auto count_deletion = [](MPI_Win, int, void*, void* count) {
    ++*static_cast<int*>(count);
    return MPI_SUCCESS;
  };
  MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &keyval, &deletions);
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  {
    const int_window win(memory::heap, 1);
    MPI_Win_set_attr(win, keyval, &deletions);
    MPI_Win_delete_attr(win, keyval);
    MPI_Win_set_attr(win, keyval, &deletions);
    CHECK(attribute_of<int>(win, keyval) == 1);

    MPI_Win_get_errhandler(win, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Win_create_errhandler(note_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Win_call_errhandler(win, MPI_ERR_RMA_CONFLICT);
    CHECK(last_error == MPI_ERR_RMA_CONFLICT);
    MPI_Win_attach(win, &deletions, 4);
    CHECK(class_of(last_error) == MPI_ERR_RMA_FLAVOR);
  }
  CHECK(deletions == 2);
  MPI_Win_free_keyval(&keyval);
  MPI_Errhandler_free(&handler);
}

TEST_CASE("a window that cannot be made is an error on every rank", "[windows]") {
  const scratch_comm comm;
  MPI_Win win = MPI_WIN_NULL;
  void* base = nullptr;
  CHECK_FAILS(MPI_Win_create(&base, -1, 1, MPI_INFO_NULL, comm, &win), MPI_ERR_SIZE, "size is -1");
  CHECK_FAILS(MPI_Win_create(&base, 8, 0, MPI_INFO_NULL, comm, &win), MPI_ERR_DISP, "disp_unit");
  CHECK_FAILS(MPI_Win_create(nullptr, 8, 1, MPI_INFO_NULL, comm, &win), MPI_ERR_ARG, "null");
  const MPI_Aint size = rank_in() == 0 ? MPI_Aint{1} << 60 : 8;
  CHECK_FAILS(MPI_Win_allocate(size, 1, MPI_INFO_NULL, comm, &base, &win), MPI_ERR_NO_MEM,
              "cannot allocate");
}

TEST_CASE("an exposure epoch ends when its origins have completed", "[windows]") {
  for (const memory where : all_memories) {
    CAPTURE(where);
    const int_window win(where, 1);
    const one_rank origin(win, left());
    const one_rank target(win, right());
    for (int round = 1; round <= 6; ++round) {
      const int promise = round == 3 ? MPI_MODE_NOCHECK : 0;
      MPI_Win_post(origin, promise, win);
      if (promise != 0)
        MPI_Barrier(MPI_COMM_WORLD);
      MPI_Win_start(target, promise, win);
      MPI_Put(&round, 1, MPI_INT, right(), win.at(right()), 1, MPI_INT, win);
      MPI_Win_complete(win);
      if (round % 2 == 0)
        MPI_Win_wait(win);
      else
        for (int ended = 0; ended == 0;)
          MPI_Win_test(win, &ended);
      CHECK(win.own[0] == round);
    }
  }
}

TEST_CASE("an exclusive lock keeps out all other locks", "[windows]") {
  constexpr int rounds = 10;
  for (const memory where : all_memories) {
    CAPTURE(where);
    const int_window win(where, 2);
    for (int round = 0; round < rounds; ++round) {
      ints seen(2);
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
      MPI_Get(seen.data(), 1, MPI_INT, 0, win.at(0), 1, MPI_INT, win);
      MPI_Win_flush(0, win);
      ++seen[0];
      MPI_Put(seen.data(), 1, MPI_INT, 0, win.at(0), 1, MPI_INT, win);
      MPI_Win_flush(0, win);
      // Long enough for the others to fall asleep.
      if (round == 0)
        std::this_thread::sleep_for(3ms);
      MPI_Put(seen.data(), 1, MPI_INT, 0, win.at(0, 1), 1, MPI_INT, win);
      MPI_Win_unlock(0, win);

      const bool locks_all = round % 2 == 0;
      locks_all ? MPI_Win_lock_all(0, win) : MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
      MPI_Get(seen.data(), 2, MPI_INT, 0, win.at(0), 2, MPI_INT, win);
      locks_all ? MPI_Win_unlock_all(win) : MPI_Win_unlock(0, win);
      CHECK(seen[0] == seen[1]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK((rank_in() != 0 || win.own[0] == rounds * size_of()));
  }
}

TEST_CASE("a passive target makes no MPI call", "[windows]") {
  constexpr int count = 50'000;
  for (const memory where : all_memories) {
    CAPTURE(where);
    const int_window win(where, count + 1);
    if (rank_in() == 0) {
      while (std::atomic_ref(win.own[count]).load() < size_of() - 1)
        std::this_thread::sleep_for(1ms);
      CHECK((size_of() == 1 || win.own[count - 1] == count - 1));
      continue;
    }
    const ints sent = series(count);
    ints got(count);
    const int one = 1;
    int old = 0;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    // The later ones know that the target is away.
    for (const int length : {1, 2, count}) {
      MPI_Put(sent.data(), length, MPI_INT, 0, win.at(0), length, MPI_INT, win);
      MPI_Win_flush(0, win);
      MPI_Get(got.data(), length, MPI_INT, 0, win.at(0), length, MPI_INT, win);
      MPI_Win_flush(0, win);
    }
    MPI_Fetch_and_op(&one, &old, MPI_INT, 0, win.at(0, count), MPI_SUM, win);
    MPI_Win_unlock(0, win);
    CHECK((got == sent));
  }
}

TEST_CASE("calls that the epochs don't allow are refused", "[windows]") {
  const int_window win(memory::allocated, 1);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  MPI_Win handle = win;
  const int self = rank_in();
  const one_rank own(win, self);
  int value = 0;
  const auto put = [&](int rank) { return MPI_Put(&value, 1, MPI_INT, rank, 0, 1, MPI_INT, win); };
  CHECK_FAILS(put(self), MPI_ERR_RMA_SYNC, "no epoch allows");
  CHECK_FAILS(MPI_Win_unlock(self, win), MPI_ERR_RMA_SYNC, "has not locked");
  CHECK_FAILS(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC, "has not locked");
  CHECK_FAILS(MPI_Win_flush(self, win), MPI_ERR_RMA_SYNC, "has not locked");
  CHECK_FAILS(MPI_Win_flush_all(win), MPI_ERR_RMA_SYNC, "has not locked");
  CHECK_FAILS(MPI_Win_complete(win), MPI_ERR_RMA_SYNC, "has not started");
  CHECK_FAILS(MPI_Win_wait(win), MPI_ERR_RMA_SYNC, "has not posted");
  CHECK_FAILS(MPI_Win_lock(-7, self, 0, win), MPI_ERR_LOCKTYPE, "lock_type is -7");
  CHECK_FAILS(MPI_Win_lock_all(MPI_MODE_NOPUT, win), MPI_ERR_ASSERT, "assert");

  MPI_Win_lock(MPI_LOCK_SHARED, self, MPI_MODE_NOCHECK, win);
  CHECK_FAILS(MPI_Win_lock(MPI_LOCK_SHARED, self, 0, win), MPI_ERR_RMA_SYNC, "already");
  CHECK_FAILS(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC, "not unlocked");
  CHECK_FAILS(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC, "not unlocked");
  CHECK_FAILS(MPI_Win_free(&handle), MPI_ERR_RMA_SYNC, "not unlocked");
  MPI_Win_unlock(self, win);

  MPI_Win_post(own, 0, win);
  CHECK_FAILS(MPI_Win_post(own, 0, win), MPI_ERR_RMA_SYNC, "posted already");
  MPI_Win_start(own, 0, win);
  CHECK_FAILS(MPI_Win_start(own, 0, win), MPI_ERR_RMA_SYNC, "not completed");
  CHECK_FAILS(MPI_Win_lock(MPI_LOCK_SHARED, self, 0, win), MPI_ERR_RMA_SYNC, "not completed");
  if (right() != self)
    CHECK_FAILS(put(right()), MPI_ERR_RMA_SYNC, "not in the group");
  MPI_Win_complete(win);
  CHECK_FAILS(MPI_Win_free(&handle), MPI_ERR_RMA_SYNC, "not waited");
  MPI_Win_wait(win);

  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  CHECK_FAILS(put(self), MPI_ERR_RMA_SYNC, "no epoch allows");
}

} // namespace missive::test
