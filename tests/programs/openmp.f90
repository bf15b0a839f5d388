program shares
  use omp_lib
  implicit none
  integer(omp_lock_kind) :: lock
  integer :: i, total, locked, tasks
  total = 0
  locked = 0
  tasks = 0
  call omp_init_lock(lock)
  !$omp parallel num_threads(2)
  !$omp do schedule(dynamic)
  do i = 1, 10
    !$omp critical
    total = total + i
    !$omp end critical
  end do
  call omp_set_lock(lock)
  locked = locked + 1
  call omp_unset_lock(lock)
  !$omp task shared(tasks)
  !$omp atomic
  tasks = tasks + 1
  !$omp end task
  !$omp end parallel
  print *, total, locked, tasks
end program
