/* Programs that were written for Open MPI look here for its extensions. Missive's are in mpi.h. */
#include <mpi.h>
