// Reading and writing files.

#include "tests/mpi/file_support.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <functional>
#include <random>
#include <thread>

using namespace missive::test;

namespace {

const file_hints small_windows{{"romio_cb_write", "enable"},
                               {"romio_cb_read", "enable"},
                               {"cb_buffer_size", "4100"},
                               {"cb_nodes", "3"}};

/// Calls a function of any form with `count` ints, and waits for it. Returns the ints that it
/// moved.
template <class Function, class... Offset>
int move_ints(Function* call, MPI_File file, int* data, int count, Offset... offset) {
  MPI_Status status;
  if constexpr (requires { call(file, offset..., data, count, MPI_INT, &status); }) {
    CHECK(call(file, offset..., data, count, MPI_INT, &status) == MPI_SUCCESS);
  } else {
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK(call(file, offset..., data, count, MPI_INT, &request) == MPI_SUCCESS);
    CHECK(MPI_Wait(&request, &status) == MPI_SUCCESS);
  }
  return count_of(status);
}

/// An int of the file belongs to one rank, or to none.
ints draw_owners(std::mt19937& draw, int count, int longest_run, bool has_holes) {
  ints owners;
  while (std::ssize(owners) < count)
    owners.insert(owners.end(), 1 + (draw() % longest_run),
                  static_cast<int>(draw() % (size_of() + (has_holes ? 1 : 0))));
  return owners;
}

} // namespace

TEMPLATE_TEST_CASE("every form reads what it wrote", "[files]", int, MPI_Count) {
  const scratch_file file(small_windows);
  interleave(file, 3);
  constexpr int count = 6;
  constexpr int forms = 10;
  ints share = interleaved_share(forms * count, 3);
  ints got(share.size());
  int done = 0;
  const auto at_pointer = [&](auto* call, ints& data) {
    CHECK(move_ints(call, file, &data[std::exchange(done, done + count)], count) == count);
  };
  const auto at_offset = [&](auto* call, ints& data) {
    CHECK(move_ints(call, file, &data[done], count, done) == count);
    done += count;
  };
  const auto split = [&](auto* begin, auto* end, ints& data, auto... offset) {
    MPI_Status status;
    CHECK(begin(file, offset..., &data[done], count, MPI_INT) == MPI_SUCCESS);
    CHECK_FAILS(begin(file, offset..., &data[done], count, MPI_INT), MPI_ERR_IO, "under way");
    CHECK(end(file, &data[done], &status) == MPI_SUCCESS);
    CHECK(count_of(status) == count);
    CHECK_FAILS(end(file, &data[done], &status), MPI_ERR_IO, "no split");
    done += count;
  };
  at_pointer(SIZED(MPI_File_write), share);
  at_pointer(SIZED(MPI_File_iwrite), share);
  at_pointer(SIZED(MPI_File_write_all), share);
  at_pointer(SIZED(MPI_File_iwrite_all), share);
  split(SIZED(MPI_File_write_all_begin), MPI_File_write_all_end, share);
  at_offset(SIZED(MPI_File_write_at), share);
  at_offset(SIZED(MPI_File_iwrite_at), share);
  at_offset(SIZED(MPI_File_write_at_all), share);
  at_offset(SIZED(MPI_File_iwrite_at_all), share);
  split(SIZED(MPI_File_write_at_all_begin), MPI_File_write_at_all_end, share, done);
  CHECK(file.contents() == series(forms * count * size_of(), 1));

  done = 0;
  MPI_File_seek(file, 0, MPI_SEEK_SET);
  at_pointer(SIZED(MPI_File_read), got);
  at_pointer(SIZED(MPI_File_iread), got);
  at_pointer(SIZED(MPI_File_read_all), got);
  at_pointer(SIZED(MPI_File_iread_all), got);
  split(SIZED(MPI_File_read_all_begin), MPI_File_read_all_end, got);
  at_offset(SIZED(MPI_File_read_at), got);
  at_offset(SIZED(MPI_File_iread_at), got);
  at_offset(SIZED(MPI_File_read_at_all), got);
  at_offset(SIZED(MPI_File_iread_at_all), got);
  split(SIZED(MPI_File_read_at_all_begin), MPI_File_read_at_all_end, got, done);
  CHECK(got == share);
}

TEMPLATE_TEST_CASE("the shared pointer gives each access its own place", "[files]", int,
                   MPI_Count) {
  const scratch_file file;
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  const int rank = rank_in();
  const int ranks = size_of();
  // Each rank has as many ints as its number, so the first has none.
  const int all = ranks * (ranks - 1) / 2;
  ints first = series(rank, rank * (rank - 1) / 2);
  ints second = series(rank, all + (rank * (rank - 1) / 2));
  CHECK(move_ints(SIZED(MPI_File_write_ordered), file, first.data(), rank) == rank);
  SIZED(MPI_File_write_ordered_begin)(file, second.data(), rank, MPI_INT);
  MPI_File_write_ordered_end(file, second.data(), MPI_STATUS_IGNORE);
  ints loose = series(2, 2 * (all + rank));
  move_ints(SIZED(MPI_File_write_shared), file, &loose[0], 1);
  move_ints(SIZED(MPI_File_iwrite_shared), file, &loose[1], 1);
  ints written = file.contents();
  std::sort(written.begin() + (2L * all), written.end());
  CHECK(written == series(2 * (all + ranks)));

  MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
  ints got(rank);
  move_ints(SIZED(MPI_File_read_ordered), file, got.data(), rank);
  CHECK(got == first);
  SIZED(MPI_File_read_ordered_begin)(file, got.data(), rank, MPI_INT);
  MPI_File_read_ordered_end(file, got.data(), MPI_STATUS_IGNORE);
  CHECK(got == second);
  move_ints(SIZED(MPI_File_read_shared), file, &loose[0], 1);
  move_ints(SIZED(MPI_File_iread_shared), file, &loose[1], 1);
  ints read(2L * ranks);
  MPI_Allgather(loose.data(), 2, MPI_INT, read.data(), 2, MPI_INT, MPI_COMM_WORLD);
  std::ranges::sort(read);
  CHECK(read == series(2 * ranks, 2 * all));
}

TEST_CASE("the shared pointer works while rank 0 makes no call", "[files]") {
  const scratch_file file;
  constexpr int threads = 2;
  constexpr int each = 10;
  const int all = threads * each * (size_of() - 1);
  if (rank_in() == 0) {
    std::FILE* const stream = std::fopen(file.path().c_str(), "rb");
    while (std::fseek(stream, 0, SEEK_END) == 0 && std::ftell(stream) < 4L * all)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    std::fclose(stream);
  } else {
    std::vector<std::jthread> writers;
    writers.reserve(threads);
    for (int thread = 0; thread < threads; ++thread)
      writers.emplace_back([&, first = (((rank_in() - 1) * threads) + thread) * each] {
        for (const int value : series(each, first))
          MPI_File_write_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
      });
  }
  ints written = file.contents();
  std::ranges::sort(written);
  CHECK(written == series(all));
}

TEST_CASE("drawn views agree with a model, and leave their holes alone", "[files]") {
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    std::mt19937 draw(seed);
    const ints owners =
        draw_owners(draw, seed % 4 == 0 ? 12 : 3000, 1 << (seed % 9), seed % 3 != 0);
    const int tile_ints = static_cast<int>(owners.size());
    const int total = 30000 + static_cast<int>(draw() % 100);
    ints places;
    ints share;
    ints expected(total, -1);
    for (int index = 0; index < total; ++index) {
      if (owners[index % tile_ints] < size_of())
        expected[index] = index;
      if (owners[index % tile_ints] != rank_in())
        continue;
      share.push_back(index);
      if (index < tile_ints)
        places.push_back(index);
    }
    const bool merges = seed % 2 == 0;
    const bool is_collective = merges || seed % 4 == 1;
    const scratch_file file(merges ? small_windows : file_hints{}, MPI_COMM_WORLD,
                            seed % 10 == 2 ? "nfs:" : "");
    MPI_File_write_all(file, ints(total, -1).data(), rank_in() == 0 ? total : 0, MPI_INT,
                       MPI_STATUS_IGNORE);
    const scratch_type own(MPI_Type_create_indexed_block, static_cast<int>(places.size()), 1,
                           places.data(), MPI_INT);
    const scratch_type tile(MPI_Type_create_resized, own, 0, 4L * tile_ints);
    MPI_File_set_view(file, 0, MPI_INT, tile, "native", MPI_INFO_NULL);
    const int count = static_cast<int>(share.size());
    const int head = count / 3;
    const auto write = is_collective ? MPI_File_write_all : MPI_File_write;
    CHECK(move_ints(write, file, share.data(), head) == head);
    CHECK(move_ints(is_collective ? MPI_File_iwrite_all : MPI_File_iwrite, file,
                    share.data() + head, count - head) == count - head);
    CHECK((file.contents() == expected));

    ints got(count + 500, -2);
    const auto read = is_collective ? MPI_File_read_at_all : MPI_File_read_at;
    CHECK(move_ints(read, file, got.data(), count + 500, 0) == count);
    share.resize(got.size(), -2);
    CHECK((got == share));
  }
}

TEST_CASE("evenly spaced pieces of any length arrive, with and without gaps", "[files]") {
  for (const int length : {1, 2, 3, 7, 16, 1000, 9000}) {
    for (const int gap : {0, 1}) {
      CAPTURE(length, gap);
      const scratch_file file(length % 2 == 0 ? file_hints{} : small_windows);
      interleave(file, length, gap);
      const int rounds = 45000 / length;
      const int count = rounds * length;
      const ints share = interleaved_share(count, length, gap);
      // In memory, every other int.
      ints spread(2L * count, -1);
      for (int index = 0; index < count; ++index)
        spread[2L * index] = share[index];
      const scratch_type memory(MPI_Type_vector, count, 1, 2, MPI_INT);
      CHECK(MPI_File_write_all(file, spread.data(), 1, memory, MPI_STATUS_IGNORE) == MPI_SUCCESS);
      const int round = (length * size_of()) + gap;
      ints expected = series((rounds * round) - gap, 1);
      for (int index = round - 1; gap != 0 && index < std::ssize(expected); index += round)
        expected[index] = 0;
      CHECK((file.contents() == expected));
      ints got(spread.size(), -1);
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_File_iread_at_all(file, 0, got.data(), 1, memory, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      CHECK((got == spread));
    }
  }
}

TEST_CASE("ranks that write the same bytes fill no hole by that", "[files]") {
  const scratch_file file(small_windows);
  MPI_File_write_all(file, ints(4000, 7).data(), 4000, MPI_INT, MPI_STATUS_IGNORE);
  const scratch_type tile(MPI_Type_create_resized, MPI_INT, 0, 8);
  MPI_File_set_view(file, 0, MPI_INT, tile, "native", MPI_INFO_NULL);
  MPI_File_write_all(file, ints(2000, 1).data(), 2000, MPI_INT, MPI_STATUS_IGNORE);
  const ints written = file.contents();
  CHECK(std::ranges::count(written, 7) == 2000);
  CHECK(std::ranges::count(written, 1) == 2000);
}

TEST_CASE("a staged access takes several portions, more on one rank", "[files]") {
  const scratch_file file;
  interleave(file, 64);
  const int count = rank_in() == 0 ? 9 << 19 : 1000;
  const scratch_type spaced(MPI_Type_create_resized, MPI_INT, 0, 8);
  const ints spread = series(2 * count);
  MPI_File_write_all(file, spread.data(), count, spaced, MPI_STATUS_IGNORE);
  ints got = spread;
  for (int index = 0; index < count; ++index)
    got[2L * index] = -1;
  MPI_File_read_at(file, 0, got.data(), count, spaced, MPI_STATUS_IGNORE);
  CHECK((got == spread));
}

TEST_CASE("a buffer may lie anywhere in its page", "[files]") {
  const scratch_file file({}, MPI_COMM_SELF);
  constexpr int count = 100000;
  ints memory(count + 3000);
  int* const page =
      memory.data() + 2048 - (reinterpret_cast<std::uintptr_t>(memory.data()) % 4096 / 4);
  for (const int shift : {-4, 0, 4}) {
    std::iota(page + shift, page + shift + count, shift);
    CHECK(move_ints(MPI_File_write_at, file, page + shift, count, 0) == count);
    std::ranges::fill(memory, 0);
    CHECK(move_ints(MPI_File_read_at, file, page - shift, count + 100, 0) == count);
    CHECK((ints(page - shift, page - shift + count) == series(count, shift)));
  }
}

TEST_CASE("starting a collective access waits for nobody", "[files]") {
  const scratch_file file(small_windows);
  interleave(file, 5);
  constexpr int count = 20000;
  const ints share = interleaved_share(2 * count, 5);
  std::vector<MPI_Request> requests(2);
  if (rank_in() != 0)
    MPI_Recv(nullptr, 0, MPI_INT, left(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_File_iwrite_all(file, &share[0], count, MPI_INT, &requests[0]);
  MPI_File_iwrite_all(file, &share[count], count, MPI_INT, &requests[1]);
  if (right() != 0)
    MPI_Send(nullptr, 0, MPI_INT, right(), 0, MPI_COMM_WORLD);
  CHECK(MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE) == MPI_SUCCESS);
  CHECK((file.contents() == series(2 * count * size_of(), 1)));
}

TEST_CASE("in atomic mode a read sees one write whole", "[files]") {
  const scratch_file file;
  MPI_File_set_atomicity(file, 1);
  int atomic = 0;
  MPI_File_get_atomicity(file, &atomic);
  CHECK(atomic == 1);
  const scratch_type tile(MPI_Type_create_resized, MPI_INT, 0, 20000);
  MPI_File_set_view(file, 0, MPI_INT, tile, "native", MPI_INFO_NULL);
  constexpr int count = 100;
  for (int turn = 0; turn < 20; ++turn) {
    ints data(count, (turn * size_of()) + rank_in());
    MPI_File_write_at(file, 0, data.data(), count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, data.data(), count, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(std::ranges::count(data, data[0]) == count);
  }
}

TEST_CASE("a file that can't grow is an error on every rank that loses data", "[files]") {
  const scratch_file file(small_windows);
  interleave(file, 1);
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{20000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  const ints share = interleaved_share(10000, 1);
  // The limit would also hit the test's own output, so the checks come later.
  ::setrlimit(RLIMIT_FSIZE, &tight);
  const ints codes{MPI_File_write_at(file, 0, share.data(), 10000, MPI_INT, MPI_STATUS_IGNORE),
                   MPI_File_write_at_all(file, 0, share.data(), 10000, MPI_INT, MPI_STATUS_IGNORE),
                   MPI_File_preallocate(file, 40000)};
  ::setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  for (const int code : codes)
    CHECK_FAILS(code, MPI_ERR_NO_SPACE, file.path());
}
