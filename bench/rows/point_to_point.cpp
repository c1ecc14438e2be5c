// Rows of contiguous messages between two ranks.

#include "bench/rows/catalog.hpp"
#include "bench/rows/window.hpp"

#include <vector>

namespace missive::bench {
namespace {

class pingpong : public transfer_row {
public:
  using transfer_row::transfer_row;

  double run(long iterations) override {
    return time_pingpong(
        iterations, [&] { MPI_Send(out().data(), count(), MPI_BYTE, peer(), 0, MPI_COMM_WORLD); },
        [&] {
          MPI_Recv(in().data(), count(), MPI_BYTE, peer(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        });
  }
};

class exchange : public transfer_row {
public:
  using transfer_row::transfer_row;

  double run(long iterations) override {
    return time_each(iterations, [&] {
      out().produce();
      MPI_Sendrecv(out().data(), count(), MPI_BYTE, peer(), 0, in().data(), count(), MPI_BYTE,
                   peer(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      in().consume();
    });
  }
};

class stream : public one_way_row {
public:
  explicit stream(const parameters& given) : one_way_row(given, window_length(given.size)) {}

  double run(long iterations) override {
    const window messages{.sends = rank() == 0,
                          .peer = peer(),
                          .slots = (rank() == 0 ? out() : in()).data(),
                          .size = size()};
    const auto step = [&] {
      if (rank() == 0)
        out().produce();
      messages.move();
      if (rank() == 1)
        in().consume();
    };
    return time_each(iterations, step) / static_cast<double>(window_length(size()));
  }
};

/// Messages with distinct tags pile up at rank 1, or its receives do, and the newest match first.
/// Only the matching half is timed, on rank 1.
class match : public one_way_row {
public:
  match(const parameters& given, bool receives_first)
      : one_way_row({.size = sizeof(double)}, given.size), receives_first_(receives_first),
        pending_(static_cast<int>(given.size)), requests_(given.size) {}

  double run(long iterations) override {
    const bool piles_up = (rank() == 1) == receives_first_;
    double seconds = 0;
    for (long done = 0; done < iterations; ++done) {
      if (piles_up) {
        start_all();
        MPI_Send(nullptr, 0, MPI_BYTE, peer(), pending_, MPI_COMM_WORLD);
        seconds +=
            time_each(1, [&] { MPI_Waitall(pending_, requests_.data(), MPI_STATUSES_IGNORE); });
      } else {
        MPI_Recv(nullptr, 0, MPI_BYTE, peer(), pending_, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        seconds += time_each(1, [&] { match_backwards(); });
      }
      MPI_Barrier(MPI_COMM_WORLD);
    }
    return rank() == 1 ? seconds / static_cast<double>(iterations) / pending_ : 0;
  }

private:
  [[nodiscard]] std::byte* slot(const buffer& slots, int tag) const {
    return slots.data() + (static_cast<std::size_t>(tag) * size());
  }

  void start_all() {
    for (int tag = 0; tag < pending_; ++tag) {
      MPI_Request* const request = &requests_[static_cast<std::size_t>(tag)];
      if (rank() == 0)
        MPI_Isend(slot(out(), tag), count(), MPI_BYTE, 1, tag, MPI_COMM_WORLD, request);
      else
        MPI_Irecv(slot(in(), tag), count(), MPI_BYTE, 0, tag, MPI_COMM_WORLD, request);
    }
  }

  void match_backwards() const {
    for (int tag = pending_ - 1; tag >= 0; --tag)
      if (rank() == 0)
        MPI_Send(slot(out(), tag), count(), MPI_BYTE, 1, tag, MPI_COMM_WORLD);
      else
        MPI_Recv(slot(in(), tag), count(), MPI_BYTE, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }

  bool receives_first_;
  int pending_;
  std::vector<MPI_Request> requests_;
};

} // namespace

std::span<const row_kind> point_to_point_rows() {
  static constexpr auto table = std::to_array<row_kind>({
      {"pingpong", make_row<pingpong>, 8, 2, "Send and Recv, one way"},
      {"exchange", make_row<exchange>, 8, 2, "Sendrecv in both directions"},
      {"stream", make_row<stream>, 8, 2, "windows of Isend and Irecv, a message"},
      {"stream_multiple", make_row<stream>, 8, 2, "the same under MPI_THREAD_MULTIPLE",
       MPI_THREAD_MULTIPLE},
      {"match", make_row<match, false>, 1500, 2, "a receive among SIZE pending messages"},
      {"match_posted", make_row<match, true>, 1500, 2, "a message among SIZE posted receives"},
  });
  return table;
}

} // namespace missive::bench
