! One program for the three bindings: -DMPIF_H, -DUSE_MPI or -DUSE_MPI_F08.
module binding
#if defined(USE_MPI_F08)
  use mpi_f08
#define HANDLE(kind) type(kind)
#elif defined(USE_MPI)
  use mpi
#define HANDLE(kind) integer
#else
  include 'mpif.h'
#define HANDLE(kind) integer
#endif
end module

module ring_steps
  use binding
  implicit none
  integer :: rank, ranks, error
  interface
    module subroutine meet()
    end subroutine
  end interface
contains
  subroutine pass_on(token)
    integer, intent(inout) :: token(1)
    call MPI_Sendrecv_replace(token, 1, MPI_INTEGER, mod(rank + 1, ranks), 7, mod(rank + ranks - 1, ranks), 7, &
                              MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end subroutine
end module

submodule (ring_steps) ring_details
contains
  module subroutine meet()
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end subroutine
end submodule

! The bindings of these calls make other calls, or none at all.
subroutine look_around()
  use ring_steps
  implicit none
  HANDLE(MPI_Comm) :: copy
  HANDLE(MPI_Request) :: requests(2)
  integer(kind=MPI_ADDRESS_KIND) :: largest_tag
  integer :: out(2), in(2), ones(2), offsets(2), length
  character(len=MPI_MAX_OBJECT_NAME) :: name
  logical :: found
  out = rank
  ones = 1
  offsets = [0, 1]
  call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, largest_tag, found, error)
  call MPI_Comm_idup(MPI_COMM_WORLD, copy, requests(1), error)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE, error)
  call MPI_Comm_set_name(copy, 'a copy', error)
  call MPI_Comm_get_name(copy, name, length, error)
  call MPI_Alltoallv(out, ones, offsets, MPI_INTEGER, in, ones, offsets, MPI_INTEGER, copy, error)
  if (.not. found .or. name /= 'a copy' .or. in(2) /= 1) stop 9
  call MPI_Irecv(in, 2, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, copy, requests(1), error)
  call MPI_Isend(out, 2, MPI_INTEGER, 1 - rank, 8, copy, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
end subroutine

program ring
  use ring_steps
  implicit none
  integer :: token(1), step
  double precision :: start
  call MPI_Init(error)
  start = MPI_Wtime()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  token = 1
  do step = 1, 10
    call pass_on(token)
  end do
  call add_up()
  call look_around()
  call meet()
  if (token(1) /= ranks .or. MPI_Wtime() <= start) stop 9
  call MPI_Finalize(error)
  if (rank == 0) print '(a)', 'ok'
contains
  subroutine add_up()
    call MPI_Allreduce(MPI_IN_PLACE, token, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  end subroutine
end program
