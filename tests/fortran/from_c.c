/* C's side of callbacks.F90. */

#include <mpi.h>

#include <stddef.h>

/* Open MPI 4 has no such variable for mpi_f08. */
#ifdef BEFORE_MPI_4
#define MPI_F08_STATUS_IGNORE NULL
#endif

MPI_Aint read_in_c(int keyval, int is_int) {
  void* value = NULL;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_SELF, keyval, (void*)&value, &found);
  return is_int ? *(int*)value : *(MPI_Aint*)value;
}

MPI_Aint set_in_c(int* keyval) {
  static int target;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keyval, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, *keyval, &target);
  return (MPI_Aint)&target;
}

int size_in_c(MPI_Fint comm) {
  int size = 0;
  MPI_Comm_size(MPI_Comm_f2c(comm), &size);
  return size;
}

int is_ignored_in_c(const void* status) {
  return status == MPI_F_STATUS_IGNORE || status == MPI_F08_STATUS_IGNORE;
}
