/* Counts the primes below two million in rounds that all ranks share. When a rank dies, the others
 * agree that the round has failed, close ranks, and do it again.
 * Usage: mpiexec --survive -n 4 resilient_sum [RANK...], where each RANK is killed on the way. */

#include <mpi-ext.h>
#include <mpi.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { rounds = 40, round_size = 50000, primes_in_all = 148933 };

static int is_prime(int number) {
  for (int factor = 2; factor * factor <= number; ++factor)
    if (number % factor == 0)
      return 0;
  return number > 1;
}

/* Returns whether the round succeeded, which is the same on all ranks that live. */
static int try_round(MPI_Comm team, int round, int* primes) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(team, &rank);
  MPI_Comm_size(team, &size);
  *primes = 0;
  for (int offset = rank; offset < round_size; offset += size)
    *primes += is_prime((round * round_size) + offset);
  int succeeded = MPI_Allreduce(MPI_IN_PLACE, primes, 1, MPI_INT, MPI_SUM, team) == MPI_SUCCESS;
  /* Some ranks may have the sum and others not. */
  return MPIX_Comm_agree(team, &succeeded) == MPI_SUCCESS && succeeded;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  /* Unlike MPI_Comm_dup, this also works if a rank has died already. */
  MPI_Comm team = MPI_COMM_NULL;
  MPIX_Comm_shrink(MPI_COMM_WORLD, &team);

  int total = 0;
  for (int round = 0; round < rounds;) {
    for (int victim = 1; victim < argc; ++victim)
      if (rank == strtol(argv[victim], NULL, 10) && round == 7 * victim)
        raise(SIGKILL);
    int primes = 0;
    if (try_round(team, round, &primes)) {
      total += primes;
      ++round;
    } else {
      MPI_Comm broken = team;
      MPIX_Comm_shrink(broken, &team);
      MPI_Comm_free(&broken);
    }
  }

  int size = 0;
  MPI_Comm_rank(team, &rank);
  MPI_Comm_size(team, &size);
  if (rank == 0)
    printf("%d primes, with %d ranks left: %s\n", total, size,
           total == primes_in_all ? "correct" : "WRONG");
  MPI_Comm_free(&team);
  MPI_Finalize();
  return total == primes_in_all ? 0 : 1;
}
