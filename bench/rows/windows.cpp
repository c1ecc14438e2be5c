// Rows of one-sided calls between two ranks. Unless a row has two active sides, rank 0 accesses
// rank 1, which waits in a barrier.

#include "bench/rows/buffer.hpp"
#include "bench/rows/catalog.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <thread>
#include <utility>

namespace missive::bench {
namespace {

enum class window_flavor : bool { allocated, created };

/// Has a window and an origin buffer of one size. The window counts in bytes.
class one_sided_row : public row {
public:
  one_sided_row(const parameters& given, window_flavor flavor)
      : origin_(given.size, given, 3), count_(static_cast<int>(given.size)) {
    std::byte* base = nullptr;
    if (flavor == window_flavor::allocated) {
      MPI_Win_allocate(count_, 1, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&base), &win_);
    } else {
      base = storage_.emplace(given.size, given, 5).data();
      MPI_Win_create(base, count_, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win_);
    }
    exposed_ = {base, given.size};
  }
  ~one_sided_row() override { MPI_Win_free(&win_); }

protected:
  [[nodiscard]] MPI_Win win() const { return win_; }
  [[nodiscard]] std::span<std::byte> origin() const { return origin_.bytes(); }
  [[nodiscard]] std::span<std::byte> exposed() const { return exposed_; }

  void put() const { MPI_Put(origin_.data(), count_, MPI_BYTE, peer(), 0, count_, MPI_BYTE, win_); }
  void get() const { MPI_Get(origin_.data(), count_, MPI_BYTE, peer(), 0, count_, MPI_BYTE, win_); }

  /// Times `step` and a flush on rank 0, within one lock.
  template <class Step>
  double time_flushed(long iterations, Step step) const {
    return on_rank_0([&] {
      MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win_);
      const double seconds = time_each(iterations, [&] {
        step();
        MPI_Win_flush(1, win_);
      });
      MPI_Win_unlock(1, win_);
      return seconds;
    });
  }

  template <class Work>
  [[nodiscard]] double on_rank_0(Work work) const {
    const double seconds = rank() == 0 ? work() : 0;
    MPI_Barrier(MPI_COMM_WORLD);
    return seconds;
  }

private:
  buffer origin_;
  std::optional<buffer> storage_;
  std::span<std::byte> exposed_;
  int count_;
  MPI_Win win_ = MPI_WIN_NULL;
};

enum class epoch_kind : std::uint8_t { flush, lock, fence, post };

class put_row : public one_sided_row {
public:
  put_row(const parameters& given, window_flavor flavor, epoch_kind epoch)
      : one_sided_row(given, flavor), epoch_(epoch) {
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Win_get_group(win(), &all);
    const int other = peer();
    MPI_Group_incl(all, 1, &other, &partner_);
    MPI_Group_free(&all);
  }
  ~put_row() override { MPI_Group_free(&partner_); }

  void prepare(std::uint64_t stamp) override { fill(origin(), seed_of(stamp, rank())); }

  double run(long iterations) override {
    if (epoch_ == epoch_kind::flush)
      return time_flushed(iterations, [&] { put(); });
    if (epoch_ == epoch_kind::lock)
      return on_rank_0([&] { return time_each(iterations, [&] { put_under_lock(); }); });
    if (epoch_ == epoch_kind::post)
      return time_each(iterations, [&] { put_after_post(); });
    MPI_Win_fence(0, win());
    return time_each(iterations, [&] {
      put();
      MPI_Win_fence(0, win());
    });
  }

  bool check(std::uint64_t stamp) override {
    return (rank() == 0 && epoch_ < epoch_kind::fence) || holds(exposed(), seed_of(stamp, peer()));
  }

private:
  void put_under_lock() const {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win());
    put();
    MPI_Win_unlock(1, win());
  }

  void put_after_post() const {
    MPI_Win_post(partner_, 0, win());
    MPI_Win_start(partner_, 0, win());
    put();
    MPI_Win_complete(win());
    MPI_Win_wait(win());
  }

  epoch_kind epoch_;
  MPI_Group partner_ = MPI_GROUP_NULL;
};

class get_row : public one_sided_row {
public:
  using one_sided_row::one_sided_row;

  void prepare(std::uint64_t stamp) override { fill(exposed(), seed_of(stamp, rank())); }
  double run(long iterations) override {
    return time_flushed(iterations, [&] { get(); });
  }
  bool check(std::uint64_t stamp) override {
    return rank() == 1 || holds(origin(), seed_of(stamp, 1));
  }
};

enum class addition : std::uint8_t { fetched, accumulated, asleep };

/// Adds one to each 64-bit integer of rank 1's window.
class add_row : public one_sided_row {
public:
  add_row(const parameters& given, window_flavor flavor, addition kind)
      : one_sided_row({.size = round_up(given.size, sizeof(std::int64_t)), .memory = given.memory},
                      flavor),
        kind_(kind) {
    std::ranges::fill(numbers(origin()), 1);
    std::ranges::fill(numbers(exposed()), 0);
    MPI_Barrier(MPI_COMM_WORLD);
  }

  [[nodiscard]] bool paces_itself() const override { return kind_ == addition::asleep; }

  double run(long iterations) override {
    added_ += iterations;
    if (kind_ == addition::asleep)
      return add_while_asleep();
    if (kind_ == addition::fetched)
      return time_flushed(iterations, [&] { fetch_and_add(); });
    const auto count = static_cast<int>(numbers(origin()).size());
    return time_flushed(iterations, [&] {
      MPI_Accumulate(origin().data(), count, MPI_INT64_T, 1, 0, count, MPI_INT64_T, MPI_SUM, win());
    });
  }

  bool check(std::uint64_t /*stamp*/) override {
    if (rank() == 0)
      return kind_ == addition::accumulated || fetched_ == added_ - 1;
    const auto touched =
        numbers(exposed()).first(kind_ == addition::accumulated ? numbers(exposed()).size() : 1);
    return std::ranges::all_of(touched, [&](std::int64_t sum) { return sum == added_; });
  }

private:
  static std::span<std::int64_t> numbers(std::span<std::byte> bytes) {
    return {reinterpret_cast<std::int64_t*>(bytes.data()), bytes.size() / sizeof(std::int64_t)};
  }

  void fetch_and_add() {
    MPI_Fetch_and_op(origin().data(), &fetched_, MPI_INT64_T, 1, 0, MPI_SUM, win());
  }

  double add_while_asleep() {
    using namespace std::chrono_literals;
    if (std::exchange(is_warm_, true))
      std::this_thread::sleep_for(rank() == 0 ? 20ms : 300ms);
    return on_rank_0([&] {
      return time_each(1, [&] {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win());
        fetch_and_add();
        MPI_Win_unlock(1, win());
      });
    });
  }

  addition kind_;
  std::int64_t added_ = 0;
  std::int64_t fetched_ = -1;
  bool is_warm_ = false;
};

} // namespace

std::span<const row_kind> one_sided_rows() {
  constexpr auto allocated = window_flavor::allocated;
  constexpr auto created = window_flavor::created;
  using enum epoch_kind;
  using enum addition;
  constexpr std::string_view same = "the same in a created window";
  static constexpr auto table = std::to_array<row_kind>({
      {"put", make_row<put_row, allocated, flush>, 8, 2, "Put and flush in an allocated window"},
      {"put_created", make_row<put_row, created, flush>, 8, 2, same},
      {"get", make_row<get_row, allocated>, 8, 2, "Get and flush"},
      {"get_created", make_row<get_row, created>, 8, 2, same},
      {"lock", make_row<put_row, allocated, lock>, 8, 2, "an exclusive lock, a Put and an unlock"},
      {"lock_created", make_row<put_row, created, lock>, 8, 2, same},
      {"fence", make_row<put_row, allocated, fence>, 8, 2, "a Put each way and a fence"},
      {"fence_created", make_row<put_row, created, fence>, 8, 2, same},
      {"post", make_row<put_row, allocated, post>, 8, 2, "a Put each way in a post/start epoch"},
      {"post_created", make_row<put_row, created, post>, 8, 2, same},
      {"fetch_add", make_row<add_row, allocated, fetched>, 8, 2, "Fetch_and_op and flush"},
      {"fetch_add_created", make_row<add_row, created, fetched>, 8, 2, same},
      {"accumulate", make_row<add_row, allocated, accumulated>, 8, 2, "Accumulate and flush"},
      {"accumulate_created", make_row<add_row, created, accumulated>, 8, 2, same},
      {"fetch_add_asleep", make_row<add_row, created, asleep>, 8, 2,
       "lock, Fetch_and_op and unlock in the created window of a rank that sleeps"},
  });
  return table;
}

} // namespace missive::bench
