! The modules mpi and mpi_f08. The generator fills in the included files.

! What the two have in common, so that one program can use both.
module missive_mpi_types
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  private :: c_int

  include 'kinds.inc'
  include 'numbers.inc'
  include 'handle_types.inc'

  type, bind(c) :: MPI_Status
    integer(c_int), private :: length_and_cancelled(MPI_STATUS_SIZE - 3)
    integer(c_int) :: MPI_SOURCE, MPI_TAG, MPI_ERROR
  end type

  interface MPI_Sizeof
    subroutine missive_sizeof(x, size, ierror)
      type(*), dimension(..) :: x
      integer, intent(out) :: size
      integer, optional, intent(out) :: ierror
    end subroutine
  end interface
  interface PMPI_Sizeof
    procedure missive_sizeof
  end interface

  interface
    subroutine MPI_Status_f2f08(f_status, f08_status, ierror)
      import
      integer, intent(in) :: f_status(MPI_STATUS_SIZE)
      type(MPI_Status), intent(out) :: f08_status
      integer, optional, intent(out) :: ierror
    end subroutine

    subroutine MPI_Status_f082f(f08_status, f_status, ierror)
      import
      type(MPI_Status), intent(in) :: f08_status
      integer, intent(out) :: f_status(MPI_STATUS_SIZE)
      integer, optional, intent(out) :: ierror
    end subroutine

    subroutine MPI_F_sync_reg(buf)
      type(*), dimension(..), asynchronous, target :: buf
    end subroutine
  end interface
  procedure(MPI_Status_f2f08) :: PMPI_Status_f2f08
  procedure(MPI_Status_f082f) :: PMPI_Status_f082f
  procedure(MPI_F_sync_reg) :: PMPI_F_sync_reg

contains
  include 'handle_operators.inc'
end module

module missive_mpi_sentinels
  use missive_mpi_types, only: MPI_STATUS_SIZE
  implicit none

  include 'sentinels.inc'
  ! A program compares it with the address of a buffer that it has detached.
  target :: MPI_BUFFER_AUTOMATIC
end module

module mpi
  use, intrinsic :: iso_c_binding, only: c_ptr
  use missive_mpi_types
  use missive_mpi_sentinels
  implicit none
  private :: c_ptr

  include 'without_sections.inc'
  include 'integer_handles.inc'
  include 'mpi_interfaces.inc'
end module

module mpi_f08
  use, intrinsic :: iso_c_binding, only: c_ptr
  use missive_mpi_types
  use missive_mpi_sentinels, only: MPI_BOTTOM, MPI_IN_PLACE, MPI_BUFFER_AUTOMATIC, &
    MPI_ERRCODES_IGNORE, MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY, MPI_ARGV_NULL, MPI_ARGVS_NULL
  implicit none
  private :: c_ptr

  logical, parameter :: MPI_SUBARRAYS_SUPPORTED = .true.
  logical, parameter :: MPI_ASYNC_PROTECTS_NONBLOCKING = .true.
  type(MPI_Status), bind(c, name='MPIR_F08_MPI_STATUS_IGNORE_OBJ'), target :: MPI_STATUS_IGNORE
  type(MPI_Status), bind(c, name='MPIR_F08_MPI_STATUSES_IGNORE_OBJ'), target :: MPI_STATUSES_IGNORE(1)

  include 'f08_declarations.inc'
end module
