module ring_steps
  use mpi
  implicit none
contains
  subroutine pass_on(token, rank, ranks)
    integer, intent(inout) :: token
    integer, intent(in) :: rank, ranks
    integer :: error
    call MPI_Sendrecv_replace(token, 1, MPI_INTEGER, mod(rank + 1, ranks), 7, mod(rank + ranks - 1, ranks), 7, &
                              MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end subroutine
end module

program ring
  use ring_steps
  implicit none
  integer :: rank, ranks, token, step, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  token = 1
  do step = 1, 10
    call pass_on(token, rank, ranks)
  end do
  call MPI_Allreduce(MPI_IN_PLACE, token, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  if (token /= ranks) stop 9
  call MPI_Finalize(error)
  if (rank == 0) print '(a)', 'ok'
end program
