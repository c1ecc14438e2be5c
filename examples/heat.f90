! Heat spreads over a periodic plate, which the ranks divide in both directions. Each sends the rows
! and columns at its edges as array sections. The result is checked against the exact decay of a wave.
program heat
  use mpi_f08
  implicit none

  integer, parameter :: side = 48, steps = 200
  double precision, parameter :: pi = acos(-1d0), rate = 0.2d0
  double precision, allocatable, asynchronous :: plate(:, :)
  double precision :: decay, error
  type(MPI_Comm) :: grid
  integer :: ranks, rank, parts(2), place(2), before(2), extent(2), lower(2), upper(2), step

  call MPI_Init()
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  parts = 0
  call MPI_Dims_create(ranks, 2, parts)
  if (any(parts > side)) error stop 'there are more ranks in a direction than cells'
  call MPI_Cart_create(MPI_COMM_WORLD, 2, parts, [.true., .true.], .true., grid)
  call MPI_Comm_rank(grid, rank)
  call MPI_Cart_coords(grid, rank, 2, place)
  call MPI_Cart_shift(grid, 0, 1, lower(1), upper(1))
  call MPI_Cart_shift(grid, 1, 1, lower(2), upper(2))
  before = place*side/parts
  extent = (place + 1)*side/parts - before

  associate (rows => extent(1), columns => extent(2))
    allocate (plate(0:rows + 1, 0:columns + 1))
    plate(1:rows, 1:columns) = wave()
    do step = 1, steps
      call exchange_edges(rows, columns)
      plate(1:rows, 1:columns) = (1 - 4*rate)*plate(1:rows, 1:columns) &
                                 + rate*(plate(:rows - 1, 1:columns) + plate(2:, 1:columns) &
                                         + plate(1:rows, :columns - 1) + plate(1:rows, 2:))
    end do
    decay = (1 - 4*rate*(1 - cos(2*pi/side)))**steps
    error = maxval(abs(plate(1:rows, 1:columns) - decay*wave()))
  end associate

  call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_DOUBLE_PRECISION, MPI_MAX, grid)
  call MPI_Comm_free(grid)
  call MPI_Finalize()
  if (.not. error < 1d-12) error stop 'the result is wrong'
  if (rank == 0) print '(a, es8.1)', 'The result is correct to within ', error

contains
  function wave()
    double precision :: wave(extent(1), extent(2))
    integer :: row, column
    do concurrent(row=1:extent(1), column=1:extent(2))
      wave(row, column) = sin(2*pi*(before(1) + row)/side)*sin(2*pi*(before(2) + column)/side)
    end do
  end function

  subroutine exchange_edges(rows, columns)
    integer, intent(in) :: rows, columns
    type(MPI_Datatype), parameter :: cell = MPI_DOUBLE_PRECISION
    type(MPI_Request) :: requests(8)

    call MPI_Irecv(plate(0, 1:columns), columns, cell, lower(1), 1, grid, requests(1))
    call MPI_Irecv(plate(rows + 1, 1:columns), columns, cell, upper(1), 2, grid, requests(2))
    call MPI_Irecv(plate(1:rows, 0), rows, cell, lower(2), 3, grid, requests(3))
    call MPI_Irecv(plate(1:rows, columns + 1), rows, cell, upper(2), 4, grid, requests(4))
    call MPI_Isend(plate(rows, 1:columns), columns, cell, upper(1), 1, grid, requests(5))
    call MPI_Isend(plate(1, 1:columns), columns, cell, lower(1), 2, grid, requests(6))
    call MPI_Isend(plate(1:rows, columns), rows, cell, upper(2), 3, grid, requests(7))
    call MPI_Isend(plate(1:rows, 1), rows, cell, lower(2), 4, grid, requests(8))
    call MPI_Waitall(8, requests, MPI_STATUSES_IGNORE)
  end subroutine
end program
