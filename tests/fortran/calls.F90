! One call or more for each form that an argument can have in Fortran.
#include "interface.inc"

program calls
  use checks
  implicit none

  call start()
  if (command_argument_count() > 0) call answer_parent()
  call messages()
  call indices()
  call special_buffers()
  call arrays_of_handles()
  call strings()
  call topologies()
  call memory()
  call children()
#ifndef F08
  call addresses_of_mpi_1()
#endif
#ifndef HEADER
  call sizes()
#endif
  call finish()

contains
  subroutine messages()
    STATUS(status)
    HANDLE(MPI_Request) :: requests(2)
    HANDLE(MPI_Message) :: message
    integer, asynchronous :: sent(3), received(4)
    integer :: count
    logical :: flag

    sent = rank + [1, 2, 3]
    received = -1
    call MPI_Sendrecv(sent, 3, MPI_INTEGER, next, 7, received, 4, MPI_INTEGER, MPI_ANY_SOURCE, &
                      MPI_ANY_TAG, MPI_COMM_WORLD, status, ierror)
    call MPI_Get_count(status, MPI_INTEGER, count, ierror)
    CHECK(ierror == MPI_SUCCESS .and. count == 3)
    CHECK(FIELD(status, MPI_SOURCE) == previous .and. FIELD(status, MPI_TAG) == 7)
    CHECK(all(received == [previous + [1, 2, 3], -1]))
    call MPI_Test_cancelled(status, flag, ierror)
    CHECK(.not. flag)

    call MPI_Barrier(MPI_COMM_WORLD, ierror)
    received = -1
    call MPI_Isend(sent(2), 1, MPI_INTEGER, next, 8, MPI_COMM_WORLD, requests(1), ierror)
    call MPI_Mprobe(previous, 8, MPI_COMM_WORLD, message, MPI_STATUS_IGNORE, ierror)
    call MPI_Imrecv(received, 1, MPI_INTEGER, message, requests(2), ierror)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierror)
    CHECK(received(1) == previous + 2 .and. message == MPI_MESSAGE_NULL)
    CHECK(requests(1) == MPI_REQUEST_NULL .and. requests(2) == MPI_REQUEST_NULL)
    CHECK(FIELD(MPI_STATUS_IGNORE, MPI_TAG) == 0 .and. FIELD_OF(MPI_STATUSES_IGNORE, 1, MPI_TAG) == 0)
    CHECK(MPI_Wtime() > 0 .and. MPI_Wtick() < 1)
  end subroutine

  subroutine indices()
    STATUSES(statuses, 3)
    HANDLE(MPI_Request) :: requests(3)
    integer, asynchronous :: received(3)
    integer :: which, finished, list(3)
    logical :: flag

    requests = MPI_REQUEST_NULL
    call MPI_Testany(3, requests, which, flag, MPI_STATUS_IGNORE, ierror)
    CHECK(flag .and. which == MPI_UNDEFINED)
    call MPI_Waitsome(3, requests, finished, list, statuses, ierror)
    CHECK(finished == MPI_UNDEFINED)

    do which = 1, 3
      call MPI_Irecv(received(which), 1, MPI_INTEGER, 0, which, MPI_COMM_SELF, requests(which), ierror)
    end do
    call MPI_Ssend(20, 1, MPI_INTEGER, 0, 2, MPI_COMM_SELF, ierror)
    call MPI_Waitany(3, requests, which, MPI_STATUS_IGNORE, ierror)
    CHECK(which == 2 .and. received(2) == 20 .and. requests(2) == MPI_REQUEST_NULL)
    call MPI_Ssend(30, 1, MPI_INTEGER, 0, 3, MPI_COMM_SELF, ierror)
    call MPI_Ssend(10, 1, MPI_INTEGER, 0, 1, MPI_COMM_SELF, ierror)
    call MPI_Waitsome(3, requests, finished, list, statuses, ierror)
    CHECK(finished == 2 .and. all(list(:2) == [1, 3]) .and. FIELD_OF(statuses, 2, MPI_TAG) == 3)
  end subroutine

  subroutine special_buffers()
    HANDLE(MPI_Datatype) :: absolute
    integer(MPI_ADDRESS_KIND) :: address(1), origin
    double precision :: total
    integer, volatile :: number

    total = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
    CHECK(nint(total) == ranks*(ranks + 1)/2)

    number = rank + 5
    call MPI_Get_address(MPI_BOTTOM, origin, ierror)
    call MPI_Get_address(number, address(1), ierror)
    CHECK(origin == 0)
#ifndef HEADER
    CHECK(MPI_Aint_diff(MPI_Aint_add(address(1), 4_MPI_ADDRESS_KIND), address(1)) == 4)
#endif
    call MPI_Type_create_struct(1, [1], address, [MPI_INTEGER], absolute, ierror)
    call MPI_Type_commit(absolute, ierror)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, MPI_COMM_WORLD, ierror)
    call MPI_Type_free(absolute, ierror)
    CHECK(number == 5 .and. absolute == MPI_DATATYPE_NULL)
  end subroutine

  subroutine arrays_of_handles()
    HANDLE(MPI_Datatype) :: types(ranks), pair, parts(3)
    integer(MPI_ADDRESS_KIND) :: offsets(2)
    integer :: sent(ranks), received(ranks), ones(ranks), places(ranks), numbers(3), peer

    types = MPI_INTEGER
    ones = 1
    places = [(4*peer, peer=0, ranks - 1)]
    sent = [(100*rank + peer, peer=0, ranks - 1)]
    call MPI_Alltoallw(sent, ones, places, types, received, ones, places, types, MPI_COMM_WORLD, ierror)
    CHECK(all(received == [(100*peer + rank, peer=0, ranks - 1)]))

    offsets = [0, 8]
    call MPI_Type_create_struct(2, [1, 1], offsets, [MPI_REAL, MPI_LOGICAL], pair, ierror)
    call MPI_Type_get_contents(pair, 3, 2, 2, numbers, offsets, parts, ierror)
    CHECK(parts(1) == MPI_REAL .and. parts(2) == MPI_LOGICAL .and. parts(1) /= parts(2))
    call MPI_Type_free(pair, ierror)
  end subroutine

  subroutine strings()
    HANDLE(MPI_Info) :: info
    character(len=MPI_MAX_OBJECT_NAME) :: name
    character(len=12) :: text
    character(len=MPI_MAX_INFO_KEY) :: key
    integer :: length
    logical :: flag

    call MPI_Comm_set_name(MPI_COMM_SELF, '  my own  ', ierror)
    name = repeat('x', len(name))
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, ierror)
    CHECK(name == '  my own' .and. length == 8)

    call MPI_Info_create(info, ierror)
    call MPI_Info_set(info, ' colour ', '  dark red ', ierror)
    call MPI_Info_get_nthkey(info, 0, key, ierror)
    CHECK(key == 'colour')
    call MPI_Info_get(info, 'colour', 6, text, flag, ierror)
    CHECK(flag .and. text == 'dark r')
    call MPI_Info_get(info, 'colour', 12, text(:3), flag, ierror)
    CHECK(text == 'dark r')
    call MPI_Info_get(info, 'size', 12, text, flag, ierror)
    CHECK(.not. flag .and. text == 'dark r')
#ifndef BEFORE_MPI_4
    length = 4
    call MPI_Info_get_string(info, 'colour', length, text, flag, ierror)
    CHECK(flag .and. text == 'dark' .and. length == 8)
    length = 0
    call MPI_Info_get_string(info, 'colour', length, text, flag, ierror)
    CHECK(flag .and. text == 'dark' .and. length == 8)
#endif
    call MPI_Info_free(info, ierror)
    CHECK(info == MPI_INFO_NULL)
  end subroutine

  subroutine topologies()
    HANDLE(MPI_Comm) :: grid, graph
    HANDLE(MPI_Group) :: everyone, first
    HANDLE(MPI_Datatype) :: types(4)
    integer(MPI_ADDRESS_KIND) :: places(4)
    integer :: extents(2), place(2), sources, destinations, ranges(3, 1), sent(4), received(4)
    logical :: periodic(2), weighted

    call MPI_Cart_create(MPI_COMM_WORLD, 2, [ranks, 1], [.true., .false.], .false., grid, ierror)
    call MPI_Cart_get(grid, 2, extents, periodic, place, ierror)
    CHECK(all(periodic .eqv. [.true., .false.]) .and. all(place == [rank, 0]))
    types = MPI_INTEGER
    places = [0, 4, 8, 12]
    sent = rank
    received = -1
    call MPI_Neighbor_alltoallw(sent, [1, 1, 1, 1], places, types, received, [1, 1, 1, 1], places, &
                                types, grid, ierror)
    CHECK(all(received == [previous, next, -1, -1]))
    call MPI_Comm_free(grid, ierror)

    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [previous], MPI_UNWEIGHTED, 1, [next], &
                                        MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph, ierror)
    call MPI_Dist_graph_neighbors_count(graph, sources, destinations, weighted, ierror)
    CHECK(sources == 1 .and. .not. weighted)
    call MPI_Comm_free(graph, ierror)
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 0, sent, MPI_WEIGHTS_EMPTY, 0, sent, &
                                        MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, .false., graph, ierror)
    call MPI_Dist_graph_neighbors_count(graph, sources, destinations, weighted, ierror)
    CHECK(sources == 0 .and. weighted)
    call MPI_Comm_free(graph, ierror)

    call MPI_Comm_group(MPI_COMM_WORLD, everyone, ierror)
    ranges(:, 1) = [0, ranks - 1, 2]
    call MPI_Group_range_incl(everyone, 1, ranges, first, ierror)
    call MPI_Group_size(first, sources, ierror)
    CHECK(sources == (ranks + 1)/2)
    call MPI_Group_free(first, ierror)
    call MPI_Group_free(everyone, ierror)
  end subroutine

  subroutine memory()
    type(c_ptr) :: address, detached
    integer, pointer :: room(:)
    integer :: bytes, received
#ifndef F08
    integer :: untouched(2)
#endif

    call MPI_Alloc_mem(4096_MPI_ADDRESS_KIND, MPI_INFO_NULL, address, ierror)
    call c_f_pointer(address, room, [1024])
    call MPI_Buffer_attach(room, 4096, ierror)
    call MPI_Bsend(9, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, ierror)
    call MPI_Recv(received, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE, ierror)
#ifdef F08
    call MPI_Buffer_detach(detached, bytes, ierror)
    CHECK(c_associated(detached, address))
#else
    untouched = 3
    call MPI_Buffer_detach(untouched, bytes, ierror)
    CHECK(all(untouched == 3))
#endif
    CHECK(bytes == 4096 .and. received == 9)
    call MPI_Free_mem(room, ierror)
  end subroutine

  ! A child sends its arguments, and ends.
  subroutine answer_parent()
    HANDLE(MPI_Comm) :: parent
    character(len=20) :: words, word
    integer :: index, length

    words = ''
    do index = 1, command_argument_count()
      call get_command_argument(index, word, length)
      words = trim(words)//'<'//word(:length)//'>'
    end do
    call MPI_Comm_get_parent(parent, ierror)
    call MPI_Send(words, len(words), MPI_CHARACTER, 0, 0, parent, ierror)
    call MPI_Comm_disconnect(parent, ierror)
    call MPI_Finalize(ierror)
    stop
  end subroutine

  subroutine children()
    HANDLE(MPI_Comm) :: family
    character(len=1024) :: commands(2)
    character(len=6) :: lists(2, 3)
    character(len=20) :: words(0:1)
    integer :: codes(2), child

    call get_command_argument(0, commands(1))
    commands(2) = commands(1)
    lists(1, :) = [character(len=6) :: ' a b', 'c', '']
    lists(2, :) = [character(len=6) :: 'longer', '', 'never']
    codes = -1
    call MPI_Comm_spawn_multiple(2, commands, lists, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, &
                                 MPI_COMM_WORLD, family, codes, ierror)
    if (rank == 0) then
      do child = 0, 1
        call MPI_Recv(words(child), 20, MPI_CHARACTER, child, 0, family, MPI_STATUS_IGNORE, ierror)
      end do
      CHECK(words(0) == '<a b><c>' .and. words(1) == '<longer>' .and. all(codes == MPI_SUCCESS))
    end if
    call MPI_Comm_disconnect(family, ierror)

    if (rank /= 0) return
    call MPI_Comm_spawn(commands(1), lists(1, :), 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, family, &
                        MPI_ERRCODES_IGNORE, ierror)
    call MPI_Recv(words(1), 20, MPI_CHARACTER, 0, 0, family, MPI_STATUS_IGNORE, ierror)
    CHECK(words(1) == '<a b><c>')
    call MPI_Comm_disconnect(family, ierror)
  end subroutine

#ifndef F08
  subroutine addresses_of_mpi_1()
    integer :: strided, mixed, extent(2), first, second, numbers(2)

    extent = -1
    call MPI_Type_hvector(3, 1, 16, MPI_INTEGER, strided, ierror)
    call MPI_Type_extent(strided, extent(1), ierror)
    CHECK(all(extent == [36, -1]))
    call MPI_Type_struct(2, [1, 1], [-8, 4], [MPI_INTEGER, MPI_REAL], mixed, ierror)
    call MPI_Type_lb(mixed, extent(1), ierror)
    CHECK(all(extent == [-8, -1]))
    call MPI_Address(numbers(1), first, ierror)
    call MPI_Address(numbers(2), second, ierror)
    CHECK(second - first == 4)
  end subroutine
#endif

#ifndef HEADER
  subroutine sizes()
    integer :: bytes
    integer(c_int16_t) :: small(3) = 0
    call MPI_Sizeof(1d0, bytes, ierror)
    CHECK(bytes == 8)
    call MPI_Sizeof(small, bytes, ierror)
    CHECK(bytes == 2)
    call MPI_Sizeof((1.0, 0.0), bytes, ierror)
    CHECK(bytes == 8)
  end subroutine
#endif
end program
