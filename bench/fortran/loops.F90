! The loops of main.c, compiled once for each interface, which -DLOOPS names.
subroutine LOOPS(row, repeats) bind(c)
  use, intrinsic :: iso_c_binding, only: c_int
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#ifdef HEADER
  include 'mpif.h'
#endif
  integer(c_int), value :: row, repeats
  integer, parameter :: pingpong = 0, stream = 1, allreduce = 2, window = 64
#ifdef F08
  type(MPI_Request) :: requests(window)
#else
  integer :: requests(window)
#endif
  double precision, asynchronous :: numbers(window)
  integer :: rank, repeat, slot, ierror

  numbers = 0
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  do repeat = 1, repeats
    select case (row)
    case (pingpong)
      if (rank == 0) call MPI_Send(numbers(1), 1, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, ierror)
      call MPI_Recv(numbers(1), 1, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
      if (rank == 1) call MPI_Send(numbers(1), 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, ierror)
    case (stream)
      do slot = 1, window
        if (rank == 0) then
          call MPI_Isend(numbers(slot), 1, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, requests(slot), ierror)
        else
          call MPI_Irecv(numbers(slot), 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, requests(slot), ierror)
        end if
      end do
      call MPI_Waitall(window, requests, MPI_STATUSES_IGNORE, ierror)
      if (rank == 0) then
        call MPI_Recv(numbers(1), 0, MPI_DOUBLE_PRECISION, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
      else
        call MPI_Send(numbers(1), 0, MPI_DOUBLE_PRECISION, 0, 1, MPI_COMM_WORLD, ierror)
      end if
    case (allreduce)
      call MPI_Allreduce(numbers(1), numbers(2), 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
    end select
  end do
end subroutine
