// Solves the heat equation on the unit square, whose edges are held at zero, and checks the result
// against the exact solution. Each rank owns a block of the grid, and trades the block's edges with
// its four neighbours at every step.

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

namespace {

constexpr int points = 199;
constexpr int steps = 2000;
constexpr double spacing = 1.0 / (points + 1);
/// The time step over the spacing squared. The scheme is stable up to 0.25.
constexpr double rate = 0.2;
/// The scheme's own error on this grid is about 3e-5.
constexpr double tolerance = 5e-5;

/// Two waves, which fade at different speeds.
double exact(int row, int column, int step) {
  const double time = step * rate * spacing * spacing;
  const auto wave = [&](int down, int across) {
    using std::numbers::pi;
    return std::sin(down * pi * row * spacing) * std::sin(across * pi * column * spacing) *
           std::exp(-(down * down + across * across) * pi * pi * time);
  };
  return wave(1, 1) + 0.5 * wave(2, 3);
}

/// A rank's share of one axis, and the ranks on either side.
struct extent {
  extent(int rank, int index, int parts, int stride)
      : offset(index * points / parts), count((index + 1) * points / parts - offset),
        before(index > 0 ? rank - stride : MPI_PROC_NULL),
        after(index + 1 < parts ? rank + stride : MPI_PROC_NULL) {}

  int offset;
  int count;
  int before;
  int after;
};

/// A rank's points, numbered from 1, inside a border of its neighbours' points.
class block {
public:
  block(extent rows, extent columns)
      : rows_(rows), columns_(columns), width_(columns.count + 2),
        values_(static_cast<std::size_t>(rows.count + 2) * width_), next_(values_) {
    MPI_Type_contiguous(columns_.count, MPI_DOUBLE, &row_type_);
    MPI_Type_vector(rows_.count, 1, width_, MPI_DOUBLE, &column_type_);
    MPI_Type_commit(&row_type_);
    MPI_Type_commit(&column_type_);
    for_each_point([&](int row, int column) { at(row, column) = exact_at(row, column, 0); });
  }
  block(const block&) = delete;

  ~block() {
    MPI_Type_free(&row_type_);
    MPI_Type_free(&column_type_);
  }

  void step() {
    trade_edges();
    for_each_point([&](int row, int column) {
      const double around =
          at(row - 1, column) + at(row + 1, column) + at(row, column - 1) + at(row, column + 1);
      next_[row * width_ + column] = (1 - 4 * rate) * at(row, column) + rate * around;
    });
    values_.swap(next_);
  }

  double largest_error(int step) {
    double error = 0;
    for_each_point([&](int row, int column) {
      const double difference = std::abs(at(row, column) - exact_at(row, column, step));
      error = std::isnan(difference) ? INFINITY : std::max(error, difference);
    });
    return error;
  }

private:
  double& at(int row, int column) { return values_[row * width_ + column]; }

  [[nodiscard]] double exact_at(int row, int column, int step) const {
    return exact(rows_.offset + row, columns_.offset + column, step);
  }

  template <class Visitor>
  void for_each_point(Visitor visit) {
    for (int row = 1; row <= rows_.count; ++row)
      for (int column = 1; column <= columns_.count; ++column)
        visit(row, column);
  }

  void trade_edges() {
    std::array<MPI_Request, 8> requests{};
    MPI_Request* request = requests.data();
    const auto trade = [&](double& edge, double& border, MPI_Datatype type, int neighbour) {
      MPI_Irecv(&border, 1, type, neighbour, 0, MPI_COMM_WORLD, request++);
      MPI_Isend(&edge, 1, type, neighbour, 0, MPI_COMM_WORLD, request++);
    };
    trade(at(1, 1), at(0, 1), row_type_, rows_.before);
    trade(at(rows_.count, 1), at(rows_.count + 1, 1), row_type_, rows_.after);
    trade(at(1, 1), at(1, 0), column_type_, columns_.before);
    trade(at(1, columns_.count), at(1, columns_.count + 1), column_type_, columns_.after);
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  }

  extent rows_;
  extent columns_;
  int width_;
  std::vector<double> values_;
  std::vector<double> next_;
  MPI_Datatype row_type_ = MPI_DATATYPE_NULL;
  MPI_Datatype column_type_ = MPI_DATATYPE_NULL;
};

/// Returns the largest error over all ranks, which form a grid `across` wide.
double solve(int rank, int size, int across) {
  block mine(extent(rank, rank / across, size / across, across),
             extent(rank, rank % across, across, 1));
  for (int step = 0; step < steps; ++step)
    mine.step();
  double error = mine.largest_error(steps);
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return error;
}

} // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int across = static_cast<int>(std::sqrt(size));
  while (size % across != 0)
    --across;

  const double start = MPI_Wtime();
  const double error = solve(rank, size, across);
  const bool right = error < tolerance;
  if (rank == 0) {
    std::printf("%d steps on %d x %d points and %d x %d ranks took %.3f s\n", steps, points, points,
                size / across, across, MPI_Wtime() - start);
    std::printf("largest difference from the exact solution: %.1e (%s)\n", error,
                right ? "correct" : "WRONG");
  }
  MPI_Finalize();
  return right ? 0 : 1;
}
