! Lets one source use any of the three interfaces, chosen by -DHEADER, -DMODULE or -DF08.
#if defined(F08)
#define USE_MPI use mpi_f08
#define INCLUDE_MPI
#define HANDLE(kind) type(kind)
#define NUMBER(handle) handle%MPI_VAL
#define STATUS(name) type(MPI_Status) :: name
#define STATUSES(name, count) type(MPI_Status) :: name(count)
#define FIELD(name, field) name%field
#define FIELD_OF(name, index, field) name(index)%field
#else
#if defined(MODULE)
#define USE_MPI use mpi
#define INCLUDE_MPI
#else
#define USE_MPI
#define INCLUDE_MPI include 'mpif.h'
#endif
#define HANDLE(kind) integer
#define NUMBER(handle) handle
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define STATUSES(name, count) integer :: name(MPI_STATUS_SIZE, count)
#define FIELD(name, field) name(field)
#define FIELD_OF(name, index, field) name(field, index)
#endif
#define CHECK(condition) call check(condition, __LINE__)
