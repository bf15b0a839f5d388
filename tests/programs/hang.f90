! Hangs for ever, on two ranks.
program hang
  use mpi_f08
  implicit none
  integer :: rank, word
  type(MPI_Request) :: request

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (rank == 0) call MPI_Barrier(MPI_COMM_WORLD)
  call MPI_Irecv(word, 1, MPI_INTEGER, 0, 5, MPI_COMM_WORLD, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
end program
