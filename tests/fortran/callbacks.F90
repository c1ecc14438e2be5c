! Callbacks get Fortran's handles, and attributes cross between Fortran and C (from_c.c).
#include "interface.inc"

module procedures
  use checks
  implicit none

  integer :: seen_handle = -1, seen_code = -1
  integer(MPI_ADDRESS_KIND) :: deleted = 0

  interface
    !> What an attribute of MPI_COMM_SELF points at, as an MPI_Aint or as an int.
    integer(c_intptr_t) function read_in_c(keyval, is_int) bind(c)
      import
      integer(c_int), value :: keyval, is_int
    end function
    !> Sets one to an address, with a new keyval that copies it, and returns that address.
    integer(c_intptr_t) function set_in_c(keyval) bind(c)
      import
      integer(c_int) :: keyval
    end function
    integer(c_int) function size_in_c(comm) bind(c)
      import
      integer(c_int), value :: comm
    end function
    integer(c_int) function is_ignored_in_c(status) bind(c)
      import
      STATUS(status)
    end function
  end interface

contains
  subroutine concatenate(input, output, length, datatype)
    integer :: length
    HANDLE(MPI_Datatype) :: datatype
#ifdef F08
    type(c_ptr), value :: input, output
    integer, pointer :: left(:), right(:)
    call c_f_pointer(input, left, [length])
    call c_f_pointer(output, right, [length])
    right = 10*left + right
#else
    integer :: input(length), output(length)
    output = 10*input + output
#endif
    seen_handle = NUMBER(datatype)
  end subroutine

  subroutine note_error(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code
    seen_handle = NUMBER(comm)
    seen_code = code
  end subroutine

  subroutine add_state(comm, keyval, state, original, copy, flag, code)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, code
    integer(MPI_ADDRESS_KIND) :: state, original, copy
    logical :: flag
    seen_handle = NUMBER(comm)
    seen_code = keyval
    copy = original + state
    flag = .true.
    code = MPI_SUCCESS
  end subroutine

  subroutine note_deletion(comm, keyval, attribute, state, code)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, code
    integer(MPI_ADDRESS_KIND) :: attribute, state
    seen_handle = NUMBER(comm)
    seen_code = keyval
    deleted = attribute - state
    code = MPI_SUCCESS
  end subroutine

  subroutine describe_request(state, status, code)
    integer(MPI_ADDRESS_KIND) :: state
    STATUS(status)
    integer :: code
    FIELD(status, MPI_TAG) = int(state)
    call MPI_Status_set_elements(status, MPI_INTEGER, 3, code)
  end subroutine

  subroutine free_request(state, code)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: code
    deleted = state
    code = MPI_SUCCESS
  end subroutine

  subroutine cancel_request(state, complete, code)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: code
    seen_code = merge(-1, int(state), complete)
    code = MPI_SUCCESS
  end subroutine
end module

program callbacks
  use procedures
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: wide = 2_MPI_ADDRESS_KIND**40, none = 0

  call start()
  call operations()
  call error_handlers()
  call attributes()
  call attributes_and_c()
#ifndef F08
  call attributes_of_mpi_1()
#endif
  call generalized_requests()
  call finish()

contains
  subroutine operations()
    HANDLE(MPI_Op) :: op
    HANDLE(MPI_Datatype) :: expected
    integer :: digits(2)
    logical :: commutes

    call MPI_Op_create(concatenate, .false., op, ierror)
    call MPI_Op_commutative(op, commutes, ierror)
    digits = [3, 4]
    call MPI_Reduce_local([1, 2], digits, 2, MPI_INTEGER, op, ierror)
    expected = MPI_INTEGER
    CHECK(.not. commutes .and. all(digits == [13, 24]) .and. seen_handle == NUMBER(expected))
    call MPI_Op_free(op, ierror)
  end subroutine

  subroutine error_handlers()
    HANDLE(MPI_Errhandler) :: handler
    HANDLE(MPI_Comm) :: comm
    character(len=MPI_MAX_ERROR_STRING) :: text
    integer :: length

    call MPI_Comm_dup(MPI_COMM_WORLD, comm, ierror)
    CHECK(size_in_c(NUMBER(comm)) == ranks .and. is_ignored_in_c(MPI_STATUS_IGNORE) == 1)
    call MPI_Comm_create_errhandler(note_error, handler, ierror)
    call MPI_Comm_set_errhandler(comm, handler, ierror)
    call MPI_Send(rank, 1, MPI_INTEGER, ranks, 0, comm, ierror)
    CHECK(seen_handle == NUMBER(comm) .and. seen_code == ierror .and. class_of(ierror) == MPI_ERR_RANK)
    call MPI_Error_string(seen_code, text, length, ierror)
    CHECK(index(text, 'MPI_Send') == 1 .and. len_trim(text) == length)
    call MPI_Errhandler_free(handler, ierror)
    call MPI_Comm_free(comm, ierror)
  end subroutine

  subroutine attributes()
    HANDLE(MPI_Comm) :: first, second
    integer(MPI_ADDRESS_KIND) :: attribute
    integer :: keyval, dropped, number
    logical :: flag

    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, attribute, flag, ierror)
    CHECK(flag .and. attribute == huge(0))
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_HOST, attribute, flag, ierror)
    CHECK(flag .and. attribute == MPI_PROC_NULL)

    call MPI_Comm_create_keyval(add_state, note_deletion, keyval, wide, ierror)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, dropped, none, ierror)
    call MPI_Comm_dup(MPI_COMM_SELF, first, ierror)
    call MPI_Comm_set_attr(first, keyval, -wide - 1, ierror)
    call MPI_Comm_set_attr(first, dropped, wide, ierror)
    call MPI_Comm_dup(first, second, ierror)
    CHECK(seen_handle == NUMBER(first) .and. seen_code == keyval)
    call MPI_Comm_get_attr(second, dropped, attribute, flag, ierror)
    CHECK(.not. flag)
    call MPI_Comm_get_attr(second, keyval, attribute, flag, ierror)
    CHECK(flag .and. attribute == -1)
    number = NUMBER(second)
    call MPI_Comm_free(second, ierror)
    CHECK(seen_handle == number .and. deleted == -1 - wide)
    call MPI_Comm_free(first, ierror)
    call MPI_Comm_free_keyval(keyval, ierror)
    CHECK(keyval == MPI_KEYVAL_INVALID)
  end subroutine

  subroutine attributes_and_c()
    HANDLE(MPI_Comm) :: copy
    integer(MPI_ADDRESS_KIND) :: attribute, address
    integer :: keyval
    logical :: flag

    address = set_in_c(keyval)
    call MPI_Comm_get_attr(MPI_COMM_SELF, keyval, attribute, flag, ierror)
    CHECK(flag .and. attribute == address)
    call MPI_Comm_set_attr(MPI_COMM_SELF, keyval, wide + 5, ierror)
    CHECK(read_in_c(keyval, 0) == wide + 5)
    ! C's callback copies the pointer, and the number must outlive the first attribute.
    call MPI_Comm_dup(MPI_COMM_SELF, copy, ierror)
    call MPI_Comm_delete_attr(MPI_COMM_SELF, keyval, ierror)
    call MPI_Comm_get_attr(copy, keyval, attribute, flag, ierror)
    CHECK(flag .and. attribute == wide + 5)
    call MPI_Comm_free(copy, ierror)
  end subroutine

#ifndef F08
  subroutine attributes_of_mpi_1()
    integer(MPI_ADDRESS_KIND) :: attribute
    integer :: keyval, copy, narrow(2)
    logical :: flag

    call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, keyval, 0, ierror)
    call MPI_Attr_put(MPI_COMM_SELF, keyval, -7, ierror)
    CHECK(read_in_c(keyval, 1) == -7)
    call MPI_Comm_dup(MPI_COMM_SELF, copy, ierror)
    narrow = 1
    call MPI_Attr_get(copy, keyval, narrow(1), flag, ierror)
    CHECK(flag .and. all(narrow == [-7, 1]))
    call MPI_Comm_get_attr(copy, keyval, attribute, flag, ierror)
    CHECK(attribute == -7)
    call MPI_Comm_free(copy, ierror)
  end subroutine
#endif

  subroutine generalized_requests()
    HANDLE(MPI_Request) :: request
    STATUS(status)
    integer(MPI_ADDRESS_KIND), volatile :: state
    integer :: count

    state = 12
    call MPI_Grequest_start(describe_request, free_request, cancel_request, state, request, ierror)
    state = 0
    call MPI_Cancel(request, ierror)
    CHECK(seen_code == 12)
    call MPI_Grequest_complete(request, ierror)
    call MPI_Wait(request, status, ierror)
    call MPI_Get_count(status, MPI_INTEGER, count, ierror)
    CHECK(FIELD(status, MPI_TAG) == 12 .and. count == 3 .and. deleted == 12)
  end subroutine
end program
