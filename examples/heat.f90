! Heat spreads along a rod, of which each MPI rank holds a piece. The marks give the energy of
! computing and of communicating, and the joules per cell.
!
!   mpifort -O2 $(pkg-config --variable=includedir joulekit-marks)/joulekit/marks.f90 heat.f90 \
!       $(pkg-config --libs joulekit-marks) -o heat
!   mpirun -n 4 joulekit run -q -o 'out/%h-%r.jk' -- ./heat
!   joulekit analyze out/*.jk
program heat
  use joulekit_marks
  use mpi
  implicit none
  integer, parameter :: cells = 1000000, steps = 200
  double precision, allocatable :: rod(:), next(:)
  double precision :: total
  integer(jk_region) :: solving, part
  integer :: rank, ranks, left, right, step, status

  call MPI_Init(status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, status)
  left = modulo(rank - 1, ranks)
  right = modulo(rank + 1, ranks)
  allocate(rod(0:cells + 1), next(cells))
  rod = merge(1d0, 0d0, rank == 0)

  solving = jk_begin("solve")
  do step = 1, steps
    part = jk_begin("exchange")
    call MPI_Sendrecv(rod(1), 1, MPI_DOUBLE_PRECISION, left, 0, rod(cells + 1), 1, &
                      MPI_DOUBLE_PRECISION, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, status)
    call MPI_Sendrecv(rod(cells), 1, MPI_DOUBLE_PRECISION, right, 1, rod(0), 1, &
                      MPI_DOUBLE_PRECISION, left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, status)
    call jk_end(part)

    part = jk_begin("compute")
    next = (rod(0:cells - 1) + 2 * rod(1:cells) + rod(2:cells + 1)) / 4
    rod(1:cells) = next
    call jk_work(part, "cell", cells)
    call jk_end(part)
  end do
  call jk_end(solving)

  call MPI_Reduce(sum(rod(1:cells)), total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, MPI_COMM_WORLD, &
                  status)
  if (rank == 0) print '(a, i0, a, f0.1)', "heat in the rod of ", ranks, " piece(s): ", total
  call MPI_Finalize(status)
end program
