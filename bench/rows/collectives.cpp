// Rows that every rank of a job of any size takes part in.

#include "bench/rows/buffer.hpp"
#include "bench/rows/catalog.hpp"

#include <array>
#include <thread>
#include <utility>

namespace missive::bench {
namespace {

class barrier : public row {
public:
  explicit barrier(const parameters& /*given*/) {}

  double run(long iterations) override {
    return time_each(iterations, [] { MPI_Barrier(MPI_COMM_WORLD); });
  }

  /// One rank comes late, and no other may leave before it has.
  bool check(std::uint64_t stamp) override {
    const auto everyone = static_cast<std::uint64_t>(ranks());
    auto& arrivals = *mapping_.as<counter>();
    if (stamp % everyone == static_cast<std::uint64_t>(rank()))
      for (const double until = now() + 50e-6; now() < until;)
        sched_yield();
    arrivals.increment();
    MPI_Barrier(MPI_COMM_WORLD);
    return arrivals.read() >= ++checks_ * everyone;
  }

private:
  shared_mapping mapping_{sizeof(counter)};
  std::uint64_t checks_ = 0;
};

/// Sums doubles that are whole numbers, so the result is exact in any order.
class allreduce : public numeric_row {
public:
  allreduce(const parameters& given, bool blocking) : numeric_row(given, 1), blocking_(blocking) {}

  double run(long iterations) override {
    const int terms = static_cast<int>(numbers_of(out()).size());
    return time_each(iterations, [&] {
      out().produce();
      if (blocking_) {
        MPI_Allreduce(out().data(), in().data(), terms, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
      } else {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallreduce(out().data(), in().data(), terms, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD,
                       &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      }
      in().consume();
    });
  }

  bool check(std::uint64_t stamp) override {
    const double weight = ranks() * (ranks() + 1.0) / 2;
    std::uint64_t index = 0;
    for (const double sum : numbers_of(in()))
      if (sum != static_cast<double>(stamp + index++) * weight)
        return false;
    return true;
  }

private:
  bool blocking_;
};

/// Times rank 0's part of an Iallreduce whose other rank sleeps between starting and waiting.
class unattended_allreduce : public allreduce {
public:
  explicit unattended_allreduce(const parameters& given) : allreduce(given, false) {}

  [[nodiscard]] bool paces_itself() const override { return true; }

  double run(long /*iterations*/) override {
    const double start = now();
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(out().data(), in().data(), static_cast<int>(numbers_of(out()).size()),
                   MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    if (std::exchange(is_warm_, true) && rank() == 1)
      std::this_thread::sleep_for(std::chrono::seconds(1));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return rank() == 0 ? now() - start : 0;
  }

private:
  bool is_warm_ = false;
};

/// The ranks take turns as root, so that no root runs ahead of the others.
class broadcast : public transfer_row {
public:
  using transfer_row::transfer_row;

  double run(long iterations) override {
    const auto from_each_root = [&] {
      for (int root = 0; root < ranks(); ++root) {
        if (rank() == root)
          out().produce();
        MPI_Bcast((rank() == root ? out() : in()).data(), count(), MPI_BYTE, root, MPI_COMM_WORLD);
        if (rank() != root)
          in().consume();
      }
    };
    return time_each(iterations, from_each_root) / ranks();
  }

  bool check(std::uint64_t stamp) override {
    const int last_sender = ranks() - (rank() == ranks() - 1 ? 2 : 1);
    return last_sender < 0 || holds(in().bytes(), seed_of(stamp, last_sender));
  }
};

class alltoall : public transfer_row {
public:
  explicit alltoall(const parameters& given)
      : transfer_row(given, static_cast<std::size_t>(world_size())) {}

  void prepare(std::uint64_t stamp) override {
    for (int other = 0; other < ranks(); ++other)
      fill(block(out(), other), seed_of(stamp, (rank() * ranks()) + other));
  }

  double run(long iterations) override {
    return time_each(iterations, [&] {
      out().produce();
      MPI_Alltoall(out().data(), count(), MPI_BYTE, in().data(), count(), MPI_BYTE, MPI_COMM_WORLD);
      in().consume();
    });
  }

  bool check(std::uint64_t stamp) override {
    for (int other = 0; other < ranks(); ++other)
      if (!holds(block(in(), other), seed_of(stamp, (other * ranks()) + rank())))
        return false;
    return true;
  }

private:
  [[nodiscard]] std::span<std::byte> block(const buffer& blocks, int owner) const {
    return blocks.bytes().subspan(static_cast<std::size_t>(owner) * size(), size());
  }
};

/// The ranks form a ring, and each trades a block with both its neighbours.
class halo_ring : public transfer_row {
public:
  enum class call : std::uint8_t { alltoall, ialltoall, allgather };

  halo_ring(const parameters& given, call made) : transfer_row(given, 2), call_(made) {
    const int extent = ranks();
    const int periodic = 1;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &extent, &periodic, 0, &ring_);
  }
  ~halo_ring() override { MPI_Comm_free(&ring_); }

  void prepare(std::uint64_t stamp) override {
    for (const int side : {0, 1})
      fill(half(out(), side), seed_of(stamp, (2 * rank()) + side));
  }

  double run(long iterations) override {
    return time_each(iterations, [&] {
      out().produce();
      if (call_ == call::ialltoall) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ineighbor_alltoall(out().data(), count(), MPI_BYTE, in().data(), count(), MPI_BYTE,
                               ring_, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      } else {
        const auto trade = call_ == call::alltoall ? MPI_Neighbor_alltoall : MPI_Neighbor_allgather;
        trade(out().data(), count(), MPI_BYTE, in().data(), count(), MPI_BYTE, ring_);
      }
      in().consume();
    });
  }

  /// Older libraries swap the two blocks where both neighbours are one rank, so either order does.
  bool check(std::uint64_t stamp) override {
    const auto came_from = [&](int side, int step, int block) {
      const int sender = (rank() + ranks() + step) % ranks();
      return holds(half(in(), side),
                   seed_of(stamp, (2 * sender) + (call_ == call::allgather ? 0 : block)));
    };
    return (came_from(0, -1, 1) && came_from(1, 1, 0)) ||
           (came_from(1, -1, 1) && came_from(0, 1, 0));
  }

private:
  [[nodiscard]] std::span<std::byte> half(const buffer& both, int side) const {
    return both.bytes().subspan(static_cast<std::size_t>(side) * size(), size());
  }

  call call_;
  MPI_Comm ring_ = MPI_COMM_NULL;
};

enum class derivation : std::uint8_t { duplicate, split, cartesian };

/// Makes a communicator with the world's ranks, and frees it.
class duplicate : public one_way_row {
public:
  duplicate(const parameters& given, derivation way) : one_way_row(given), way_(way) {}

  double run(long iterations) override {
    return time_each(iterations, [&] { with_duplicate([](MPI_Comm) {}); });
  }

  /// After all those, one more duplicate must still carry data.
  bool check(std::uint64_t stamp) override {
    with_duplicate([&](MPI_Comm copy) {
      MPI_Bcast((rank() == 0 ? out() : in()).data(), count(), MPI_BYTE, 0, copy);
    });
    return one_way_row::check(stamp);
  }

private:
  template <class Use>
  void with_duplicate(Use use) const {
    const int extent = ranks();
    const int periodic = 1;
    MPI_Comm copy = MPI_COMM_NULL;
    if (way_ == derivation::duplicate)
      MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    else if (way_ == derivation::split)
      MPI_Comm_split(MPI_COMM_WORLD, 0, rank(), &copy);
    else
      MPI_Cart_create(MPI_COMM_WORLD, 1, &extent, &periodic, 0, &copy);
    use(copy);
    MPI_Comm_free(&copy);
  }

  derivation way_;
};

} // namespace

std::span<const row_kind> collective_rows() {
  static constexpr auto table = std::to_array<row_kind>({
      {"barrier", make_row<barrier>, 1, any_ranks, "Barrier"},
      {"allreduce", make_row<allreduce, true>, 8, any_ranks, "Allreduce, a sum of doubles"},
      {"iallreduce", make_row<allreduce, false>, 8, any_ranks, "Iallreduce and Wait"},
      {"iallreduce_asleep", make_row<unattended_allreduce>, 5'000'000, 2,
       "Iallreduce and Wait on one rank, while the other sleeps a second in between"},
      {"broadcast", make_row<broadcast>, 3'000'000, any_ranks, "Bcast from each rank in turn"},
      {"alltoall", make_row<alltoall>, 24'000, any_ranks, "Alltoall, SIZE bytes to each rank"},
      {"neighbor_alltoall", make_row<halo_ring, halo_ring::call::alltoall>, 8, any_ranks,
       "Neighbor_alltoall on a ring, SIZE bytes each way"},
      {"ineighbor_alltoall", make_row<halo_ring, halo_ring::call::ialltoall>, 8, any_ranks,
       "Ineighbor_alltoall and Wait on a ring"},
      {"neighbor_allgather", make_row<halo_ring, halo_ring::call::allgather>, 8, any_ranks,
       "Neighbor_allgather on a ring"},
      {"duplicate", make_row<duplicate, derivation::duplicate>, 8, any_ranks,
       "Comm_dup and Comm_free"},
      {"split", make_row<duplicate, derivation::split>, 8, any_ranks, "Comm_split and Comm_free"},
      {"cartesian", make_row<duplicate, derivation::cartesian>, 8, any_ranks,
       "Cart_create and Comm_free"},
  });
  return table;
}

} // namespace missive::bench
