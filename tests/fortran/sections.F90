! What only mpi_f08 has: array sections, large counts, keywords and an optional ierror.
#include "interface.inc"

program sections
  use checks
  implicit none

  type :: particle
    real :: mass
    integer :: label
  end type

  call start()
  CHECK(MPI_SUBARRAYS_SUPPORTED .and. MPI_ASYNC_PROTECTS_NONBLOCKING)
  call blocking()
  call every_count()
  call other_shapes()
  call datatypes_with_gaps()
  call collectives()
  call persistent()
  call one_sided()
  call files()
  call refusals()
  call large_counts()
  call finish()

contains
  function numbers(owner, count)
    integer, intent(in) :: owner, count
    integer :: numbers(count), index
    numbers = [(1000*owner + index, index=1, count)]
  end function

  subroutine blocking()
    integer :: sent(12), received(3, 4)
    integer, allocatable :: all_ranks(:, :)

    sent = numbers(rank, 12)
    received = 0
    call MPI_Sendrecv(sent(12:1:-3), 4, MPI_INTEGER, next, 0, received(2, :), 4, MPI_INTEGER, &
                      previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    CHECK(all(received(2, :) == 1000*previous + [12, 9, 6, 3]) .and. count(received /= 0) == 4)

    ! The other ranks pass an array that isn't allocated.
    if (rank == 0) allocate (all_ranks(2, ranks), source=-1)
    call MPI_Gather([rank, rank], 2, MPI_INTEGER, all_ranks, 2, MPI_INTEGER, root=0, comm=MPI_COMM_WORLD)
    if (rank == 0) CHECK(all(all_ranks(:, ranks) == ranks - 1))
  end subroutine

  ! Each count ends at another place in the section's rows and planes.
  subroutine every_count()
    integer, asynchronous :: sent(24), cube(4, 5, 7)
    integer :: expected(4, 5, 7), wanted, arrived
    type(MPI_Request) :: requests(2)
    type(MPI_Status) :: statuses(2)

    sent = numbers(rank, 24)
    do wanted = 0, 24
      cube = 0
      call MPI_Irecv(cube(2:3, 5:1:-2, ::2), wanted, MPI_INTEGER, previous, 1, MPI_COMM_WORLD, requests(1))
      call MPI_Isend(sent, wanted, MPI_INTEGER, next, 1, MPI_COMM_WORLD, requests(2))
      call MPI_Waitall(2, requests, statuses)
      expected = 0
      expected(2:3, 5:1:-2, ::2) = reshape(numbers(previous, wanted), [2, 3, 4], pad=[0])
      call MPI_Get_count(statuses(1), MPI_INTEGER, arrived)
      CHECK(all(cube == expected) .and. arrived == wanted)
    end do
  end subroutine

  subroutine exchange(sent, received)
    integer, asynchronous :: sent(:), received(:)
    type(MPI_Request) :: requests(2)
    call MPI_Irecv(received, size(received), MPI_INTEGER, previous, 2, MPI_COMM_WORLD, requests(1))
    call MPI_Barrier(MPI_COMM_WORLD)
    call MPI_Isend(sent, size(sent), MPI_INTEGER, next, 2, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
  end subroutine

  subroutine other_shapes()
    integer, allocatable, asynchronous :: sent(:), received(:)
    type(particle), asynchronous, target :: particles(4)
    integer, pointer, asynchronous :: labels(:)
    character(len=3), asynchronous :: words(4)
    integer(MPI_ADDRESS_KIND) :: addresses(2)
    type(MPI_Request) :: request

    sent = numbers(rank, 20000)
    allocate (received(30000), source=0)
    call exchange(sent(::2), received(::3))
    CHECK(all(received(::3) == sent(::2) + 1000*(previous - rank)) .and. count(received /= 0) == 10000)

    particles = particle(1.5, 0)
    labels => particles%label
    call MPI_Irecv(labels, 4, MPI_INTEGER, 0, 3, MPI_COMM_SELF, request)
    call MPI_Send(numbers(0, 4), 4, MPI_INTEGER, 0, 3, MPI_COMM_SELF)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    CHECK(all(particles%label == [1, 2, 3, 4]) .and. all(nint(2*particles%mass) == 3))
    call MPI_Irecv(particles%label, 4, MPI_INTEGER, 0, 3, MPI_COMM_SELF, request)
    call MPI_Send(2*numbers(0, 4), 4, MPI_INTEGER, 0, 3, MPI_COMM_SELF)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    CHECK(all(particles%label == [2, 4, 6, 8]) .and. all(nint(2*particles%mass) == 3))

    call MPI_Get_address(particles%label, addresses(1))
    call MPI_Get_address(particles(1)%label, addresses(2))
    CHECK(addresses(1) == addresses(2))

    words = '...'
    call MPI_Irecv(words(::2), 5, MPI_CHARACTER, 0, 4, MPI_COMM_SELF, request)
    call MPI_Send('hello', 5, MPI_CHARACTER, 0, 4, MPI_COMM_SELF)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    CHECK(all(words == ['hel', '...', 'lo.', '...']))
  end subroutine

  subroutine datatypes_with_gaps()
    integer, asynchronous :: line(12)
    type(MPI_Datatype) :: alternate
    type(MPI_Request) :: request
    logical :: done

    call MPI_Type_vector(3, 1, 2, MPI_INTEGER, alternate)
    call MPI_Type_commit(alternate)
    line = 0
    call MPI_Irecv(line(::2), 1, alternate, 0, 5, MPI_COMM_SELF, request)
    call MPI_Type_free(alternate)
    ! The receive has no claim to this element of its section.
    line(3) = -1
    call MPI_Send([7, 8, 9], 3, MPI_INTEGER, 0, 5, MPI_COMM_SELF)
    done = .false.
    do while (.not. done)
      call MPI_Request_get_status(request, done, MPI_STATUS_IGNORE)
    end do
    CHECK(all(line == [7, 0, -1, 0, 8, 0, 0, 0, 9, 0, 0, 0]))
    line(1) = 1
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    CHECK(line(1) == 1)
  end subroutine

  subroutine collectives()
    integer, asynchronous :: table(3, ranks), sums(6)
    type(MPI_Request) :: requests(2)
    integer :: peer

    table = -1
    sums = [1, 0, 2, 0, 3, 0]
    call MPI_Iallgather(rank, 1, MPI_INTEGER, table(2, :), 1, MPI_INTEGER, MPI_COMM_WORLD, requests(1))
    call MPI_Iallreduce(MPI_IN_PLACE, sums(::2), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    CHECK(all(table(2, :) == [(peer, peer=0, ranks - 1)]) .and. all(table(::2, :) == -1))
    CHECK(all(sums == ranks*[1, 0, 2, 0, 3, 0]))
  end subroutine

  subroutine persistent()
    integer, asynchronous :: table(4, 2)
    type(MPI_Request) :: requests(3)
    integer :: round

    table = 0
    call MPI_Allreduce_init(table(1, :), table(2, :), 2, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, &
                            MPI_INFO_NULL, requests(1))
    call MPI_Send_init(table(1, :), 2, MPI_INTEGER, next, 6, MPI_COMM_WORLD, requests(2))
    call MPI_Recv_init(table(3, :), 2, MPI_INTEGER, previous, 6, MPI_COMM_WORLD, requests(3))
    do round = 1, 3
      table(1, :) = rank + [round, 2*round]
      call MPI_Startall(3, requests)
      call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE)
      CHECK(all(table(2, :) == ranks - 1 + [round, 2*round]))
      CHECK(all(table(3, :) == previous + [round, 2*round]) .and. all(table(4, :) == 0))
    end do
    do round = 1, 3
      call MPI_Request_free(requests(round))
    end do
  end subroutine

  subroutine one_sided()
    integer(MPI_ADDRESS_KIND), parameter :: origin = 0
    integer, asynchronous :: memory(3), table(2, 3)
    type(MPI_Win) :: window

    memory = 100
    table = reshape(numbers(0, 6), [2, 3])
    call MPI_Win_create(memory, 12_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window)
    call MPI_Win_fence(0, window)
    call MPI_Accumulate(table(1, :), 3, MPI_INTEGER, next, origin, 3, MPI_INTEGER, MPI_SUM, window)
    call MPI_Win_fence(0, window)
    call MPI_Get(table(2, 3:1:-1), 3, MPI_INTEGER, next, origin, 3, MPI_INTEGER, window)
    call MPI_Win_fence(0, window)
    CHECK(all(memory == [101, 103, 105]) .and. all(table(2, :) == [105, 103, 101]))
    call MPI_Win_free(window)
  end subroutine

  subroutine files()
    integer, asynchronous :: table(2, 3)
    integer(MPI_OFFSET_KIND) :: offset
    type(MPI_File) :: file
    type(MPI_Request) :: request

    table = reshape(numbers(0, 6), [2, 3])
    offset = 12*rank
    call MPI_File_open(MPI_COMM_WORLD, 'rows', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                       MPI_INFO_NULL, file)
    call MPI_File_iwrite_at(file, offset, table(1, :), 3, MPI_INTEGER, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call MPI_File_read_at_all_begin(file, offset, table(2, :), 3, MPI_INTEGER)
    call MPI_File_read_at_all_end(file, table(2, :), MPI_STATUS_IGNORE)
    CHECK(all(table(2, :) == [1, 3, 5]))
    call MPI_File_close(file)
  end subroutine

  subroutine refusals()
    integer, asynchronous :: line(1000)
    type(MPI_Request) :: request

    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
    call MPI_Irecv(line(:8:2), 5, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, ierror)
    CHECK(class_of(ierror) == MPI_ERR_COUNT)
    call MPI_Buffer_attach(line(::2), 2000, ierror)
    CHECK(class_of(ierror) == MPI_ERR_BUFFER)
  end subroutine

  subroutine large_counts()
    integer(MPI_COUNT_KIND), parameter :: many = 3000000000_MPI_COUNT_KIND
    integer(MPI_COUNT_KIND) :: bytes
    integer :: as_array(MPI_STATUS_SIZE), line(4)
    type(MPI_Datatype) :: huge_type
    type(MPI_Status) :: status, copy

    call MPI_Type_contiguous(many, MPI_INTEGER, huge_type)
    call MPI_Type_size(huge_type, bytes)
    CHECK(bytes == 4*many)
    call MPI_Type_free(huge_type)

    line = 0
    call MPI_Sendrecv([5, 6], 2_MPI_COUNT_KIND, MPI_INTEGER, 0, 9, line(::2), 2_MPI_COUNT_KIND, &
                      MPI_INTEGER, 0, 9, MPI_COMM_SELF, status)
    call MPI_Status_f082f(status, as_array)
    call MPI_Status_f2f08(as_array, copy)
    call MPI_Get_count(copy, MPI_BYTE, bytes)
    CHECK(all(line == [5, 0, 6, 0]) .and. as_array(MPI_TAG) == 9 .and. bytes == 8)
  end subroutine
end program
