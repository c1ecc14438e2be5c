// An MPI program solves -u'' = 2 with u(0) = u(1) = 0 by Jacobi sweeps. An actor beside it gets
// the solver's residuals as messages, and tells it through MPI when to stop.
// Usage: mpiexec -n 4 steered_solver

#include <missive/actors.hpp>
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <vector>

namespace {

using namespace missive::actors;

constexpr int points_a_rank = 8;
constexpr int sweeps_a_report = 100;
constexpr double tolerance = 1e-9;
enum tag { halo_tag, residual_tag, verdict_tag };

struct reports {
  int count = 0;
  double worst = 0;
};

/// Once every rank has reported, tells them all whether to go on.
caf::behavior steersman(caf::stateful_actor<reports>* self) {
  job& ranks = job::of(self->system());
  return {[=, &ranks](mpi_atom, int /*source*/, int /*tag*/, const buffer<double>& residual) {
    auto& [count, worst] = self->state;
    worst = std::max(worst, residual[0]);
    if (++count < ranks.size())
      return;
    for (int rank = 0; rank < ranks.size(); ++rank)
      self->send(ranks.mpi_destination(rank, verdict_tag), int{worst > tolerance});
    self->state = {};
  }};
}

/// `u` has a neighbour's point, or the boundary, at each end. Returns the largest change.
double sweep(std::vector<double>& u, int left, int right, double spacing) {
  MPI_Sendrecv(&u[1], 1, MPI_DOUBLE, left, halo_tag, &u.back(), 1, MPI_DOUBLE, right, halo_tag,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&u[points_a_rank], 1, MPI_DOUBLE, right, halo_tag, &u.front(), 1, MPI_DOUBLE, left,
               halo_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  const std::vector<double> old = u;
  double change = 0;
  for (int point = 1; point <= points_a_rank; ++point) {
    u[point] = (old[point - 1] + old[point + 1]) / 2 + spacing * spacing;
    change = std::max(change, std::abs(u[point] - old[point]));
  }
  return change;
}

/// Returns this rank's largest distance from the exact solution, x (1 - x).
double solve(int rank, int size) {
  const double spacing = 1.0 / (size * points_a_rank + 1);
  std::vector<double> u(points_a_rank + 2);
  for (int go_on = 1; go_on != 0;) {
    double residual = 0;
    for (int done = 0; done < sweeps_a_report; ++done)
      residual = sweep(u, rank > 0 ? rank - 1 : MPI_PROC_NULL,
                       rank + 1 < size ? rank + 1 : MPI_PROC_NULL, spacing);
    MPI_Send(&residual, 1, MPI_DOUBLE, 0, residual_tag, MPI_COMM_WORLD);
    MPI_Recv(&go_on, 1, MPI_INT, 0, verdict_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  double distance = 0;
  for (int point = 1; point <= points_a_rank; ++point) {
    const double x = (rank * points_a_rank + point) * spacing;
    distance = std::max(distance, std::abs(u[point] - x * (1 - x)));
  }
  return distance;
}

} // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  job ranks;
  if (ranks.rank() == 0)
    ranks.forward_from_mpi<double>(ranks.spawn(steersman), residual_tag);

  double distance = solve(ranks.rank(), ranks.size());
  MPI_Allreduce(MPI_IN_PLACE, &distance, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  const bool correct = distance < 1e-4;
  if (ranks.rank() == 0)
    std::cout << "largest error " << distance << ": " << (correct ? "correct" : "WRONG") << '\n';
  MPI_Finalize();
  return correct ? 0 : 1;
}
