// Works out the integral of x^n from 0 to 1 for many n, and checks that each is 1 / (n + 1).
// The ranks share the interval and the threads share the powers. Each thread has a stream, so no
// thread waits for another, and adds up one result across ranks while it computes the next.

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <thread>
#include <vector>

namespace {

constexpr int threads = 4;
constexpr int powers = 40;
constexpr int strips = 200'000;
/// The midpoint rule's own error is at most about 4e-11 here.
constexpr double tolerance = 1e-10;

using results = std::array<double, powers>;

double share_of_integral(int power, int rank, int ranks) {
  double sum = 0;
  for (int strip = rank; strip < strips; strip += ranks)
    sum += std::pow((strip + 0.5) / strips, power);
  return sum / strips;
}

void integrate(int thread, MPI_Comm comm, results& integrals) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  MPI_Request sum = MPI_REQUEST_NULL;
  for (int power = thread; power < powers; power += threads) {
    integrals[power] = share_of_integral(power, rank, ranks);
    MPI_Wait(&sum, MPI_STATUS_IGNORE);
    MPI_Iallreduce(MPI_IN_PLACE, &integrals[power], 1, MPI_DOUBLE, MPI_SUM, comm, &sum);
  }
  MPI_Wait(&sum, MPI_STATUS_IGNORE);
}

} // namespace

int main(int argc, char** argv) {
  int provided = MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  if (provided != MPI_THREAD_MULTIPLE)
    MPI_Abort(MPI_COMM_WORLD, 1);

  // Making a communicator is a collective call on its parent, so one thread makes them all.
  std::array<MPIX_Stream, threads> streams{};
  std::array<MPI_Comm, threads> comms{};
  for (int thread = 0; thread < threads; ++thread) {
    MPIX_Stream_create(MPI_INFO_NULL, &streams[thread]);
    MPIX_Stream_comm_create(MPI_COMM_WORLD, streams[thread], &comms[thread]);
  }

  results integrals{};
  std::vector<std::thread> workers;
  workers.reserve(threads);
  for (int thread = 0; thread < threads; ++thread)
    workers.emplace_back([&, thread] { integrate(thread, comms[thread], integrals); });
  for (int thread = 0; thread < threads; ++thread) {
    workers[thread].join();
    MPI_Comm_free(&comms[thread]);
    MPIX_Stream_free(&streams[thread]);
  }

  double error = 0;
  bool is_right = true;
  for (int power = 0; power < powers; ++power) {
    const double miss = std::abs(integrals[power] - (1.0 / (power + 1)));
    error = std::max(error, miss);
    is_right = is_right && miss <= tolerance;
  }
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0)
    std::printf("%d integrals on %d threads a rank: largest error %.1e, %s\n", powers, threads,
                error, is_right ? "right" : "WRONG");
  MPI_Finalize();
  return is_right ? 0 : 1;
}
