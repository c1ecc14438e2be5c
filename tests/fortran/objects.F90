! Windows and files: their handles, attributes, offsets and callbacks.
#include "interface.inc"

module procedures
  use checks
  implicit none

  integer :: seen_handle = -1, seen_code = -1

contains
  subroutine note_window_error(window, code)
    HANDLE(MPI_Win) :: window
    integer :: code
    seen_handle = NUMBER(window)
    seen_code = code
  end subroutine

  subroutine note_file_error(file, code)
    HANDLE(MPI_File) :: file
    integer :: code
    seen_handle = NUMBER(file)
    seen_code = code
  end subroutine

  subroutine extent_in_file(datatype, extent, state, code)
    HANDLE(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: extent, state
    integer :: code
    seen_handle = NUMBER(datatype)
    extent = state
    code = MPI_SUCCESS
  end subroutine

  subroutine write_negated(memory, datatype, count, file, position, state, code)
    HANDLE(MPI_Datatype) :: datatype
    integer :: count, code
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: state
#ifdef F08
    type(c_ptr), value :: memory, file
    integer, pointer :: from(:), to(:)
    call c_f_pointer(memory, from, [position + count])
    call c_f_pointer(file, to, [count])
    to = -from(position + 1:)
#else
    integer :: memory(position + count), file(count)
    file = -memory(position + 1:)
#endif
    code = merge(MPI_SUCCESS, MPI_ERR_OTHER, state == 4 .and. datatype == MPI_INTEGER)
  end subroutine
end module

program objects
  use procedures
  implicit none

  call start()
  call windows()
  call files()
  call finish()

contains
  subroutine windows()
    integer(MPI_ADDRESS_KIND), parameter :: bytes = 16, place = 1
    HANDLE(MPI_Win) :: window
    HANDLE(MPI_Errhandler) :: handler
    type(c_ptr) :: base
    integer, pointer, volatile :: memory(:)
    integer(MPI_ADDRESS_KIND) :: attribute, address
    logical :: flag

    call MPI_Win_allocate(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, window, ierror)
    call c_f_pointer(base, memory, [4])
    call MPI_Get_address(memory(1), address, ierror)
    call MPI_Win_get_attr(window, MPI_WIN_BASE, attribute, flag, ierror)
    CHECK(flag .and. attribute == address)
    call MPI_Win_get_attr(window, MPI_WIN_SIZE, attribute, flag, ierror)
    CHECK(flag .and. attribute == bytes)
    call MPI_Win_get_attr(window, MPI_WIN_DISP_UNIT, attribute, flag, ierror)
    CHECK(flag .and. attribute == 4)
    call MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, attribute, flag, ierror)
    CHECK(flag .and. attribute == MPI_WIN_FLAVOR_ALLOCATE)

    memory = -1
    call MPI_Win_fence(0, window, ierror)
    call MPI_Put(rank, 1, MPI_INTEGER, next, place, 1, MPI_INTEGER, window, ierror)
    call MPI_Win_fence(0, window, ierror)
    CHECK(all(memory == [-1, previous, -1, -1]))

    call MPI_Win_create_errhandler(note_window_error, handler, ierror)
    call MPI_Win_set_errhandler(window, handler, ierror)
    call MPI_Put(rank, 1, MPI_INTEGER, ranks, place, 1, MPI_INTEGER, window, ierror)
    CHECK(seen_handle == NUMBER(window) .and. class_of(seen_code) == MPI_ERR_RANK)
    call MPI_Errhandler_free(handler, ierror)
    call MPI_Win_free(window, ierror)
    CHECK(window == MPI_WIN_NULL)
  end subroutine

  subroutine files()
    integer(MPI_OFFSET_KIND), parameter :: far = 5000000000_MPI_OFFSET_KIND
    HANDLE(MPI_File) :: file
    HANDLE(MPI_Errhandler) :: handler
    HANDLE(MPI_Datatype) :: element, pattern
    STATUS(status)
    character(len=MPI_MAX_DATAREP_STRING) :: representation
    integer(MPI_OFFSET_KIND) :: offset
    integer :: number
    logical :: flag
#ifdef MODULE
    ! MPICH 4's module lacks it.
    external :: MPI_CONVERSION_FN_NULL
#endif

    call MPI_Register_datarep('negated ', MPI_CONVERSION_FN_NULL, write_negated, extent_in_file, &
                              4_MPI_ADDRESS_KIND, ierror)
    call MPI_File_open(MPI_COMM_WORLD, 'numbers  ', MPI_MODE_CREATE + MPI_MODE_RDWR + &
                       MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file, ierror)
    inquire (file='numbers', exist=flag)
    CHECK(flag .and. file /= MPI_FILE_NULL)
    call MPI_File_set_view(file, far, MPI_INTEGER, MPI_INTEGER, 'negated', MPI_INFO_NULL, ierror)
    call MPI_File_get_view(file, offset, element, pattern, representation, ierror)
    CHECK(offset == far .and. element == MPI_INTEGER .and. representation == 'negated')

    offset = rank
    call MPI_File_write_at_all(file, offset, rank + 1, 1, MPI_INTEGER, status, ierror)
    call MPI_File_read_at(file, offset, number, 1, MPI_INTEGER, MPI_STATUS_IGNORE, ierror)
    CHECK(number == -rank - 1 .and. seen_handle == NUMBER(element))

    call MPI_File_create_errhandler(note_file_error, handler, ierror)
    call MPI_File_set_errhandler(file, handler, ierror)
    call MPI_File_call_errhandler(file, MPI_ERR_IO, ierror)
    CHECK(seen_handle == NUMBER(file) .and. seen_code == MPI_ERR_IO)
    call MPI_Errhandler_free(handler, ierror)
    call MPI_File_close(file, ierror)
    CHECK(file == MPI_FILE_NULL)
  end subroutine
end program
