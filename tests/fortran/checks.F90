! What the test programs share. Each reports the MPI libraries that it ran on.
#include "interface.inc"

module checks
  use, intrinsic :: iso_fortran_env, only: error_unit
  use, intrinsic :: iso_c_binding
  USE_MPI
  implicit none
  INCLUDE_MPI

  integer :: rank, ranks, next, previous, ierror
  integer, private :: passed = 0

contains
  subroutine check(condition, line)
    logical, intent(in) :: condition
    integer, intent(in) :: line
    if (.not. condition) then
      write (error_unit, '(a, i0, a, i0)') 'rank ', rank, ' failed the check in line ', line
      call MPI_Abort(MPI_COMM_WORLD, 1, ierror)
    end if
    passed = passed + 1
  end subroutine

  integer function class_of(code)
    integer, value :: code
    integer :: ignored
    call MPI_Error_class(code, class_of, ignored)
  end function

  subroutine start()
    integer :: provided
    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    call PMPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
    next = mod(rank + 1, ranks)
    previous = mod(rank + ranks - 1, ranks)
  end subroutine

  subroutine finish()
    character(len=1024) :: line
    integer :: maps, outcome
    open (newunit=maps, file='/proc/self/maps', action='read')
    do
      read (maps, '(a)', iostat=outcome) line
      if (outcome /= 0) exit
      if (index(line, '/libmpi') > 0) print '(2a)', 'loaded ', trim(line(index(line, '/'):))
    end do
    close (maps)
    call MPI_Finalize(ierror)
    print '(a, i0, a, i0, a)', 'rank ', rank, ' passed ', passed, ' checks'
  end subroutine
end module
