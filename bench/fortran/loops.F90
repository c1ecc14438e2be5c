! The loops of main.c and of the Fortran rows, compiled once for each interface, which -DLOOPS names.
subroutine LOOPS(row, repeats, out, in, n, window) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#ifdef HEADER
  include 'mpif.h'
#endif
  integer(c_int), value :: row, repeats, n, window
  integer, parameter :: pingpong = 0, stream = 1, allreduce = 2
#ifdef F08
  type(MPI_Request) :: requests(window)
#else
  integer :: requests(window)
#endif
  real(c_double), asynchronous :: out(n, window), in(n, window)
  integer :: rank, repeat, slot, ierror

  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  do repeat = 1, repeats
    select case (row)
    case (pingpong)
      if (rank == 0) call MPI_Send(out(1, 1), n, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, ierror)
      call MPI_Recv(in(1, 1), n, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
      if (rank == 1) call MPI_Send(out(1, 1), n, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, ierror)
    case (stream)
      do slot = 1, window
        if (rank == 0) then
          call MPI_Isend(out(1, slot), n, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, requests(slot), ierror)
        else
          call MPI_Irecv(in(1, slot), n, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, requests(slot), ierror)
        end if
      end do
      call MPI_Waitall(window, requests, MPI_STATUSES_IGNORE, ierror)
      if (rank == 0) then
        call MPI_Recv(in(1, 1), 0, MPI_DOUBLE_PRECISION, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
      else
        call MPI_Send(out(1, 1), 0, MPI_DOUBLE_PRECISION, 0, 1, MPI_COMM_WORLD, ierror)
      end if
    case (allreduce)
      call MPI_Allreduce(out(1, 1), in(1, 1), n, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
    end select
  end do
end subroutine
