! One thread stands in for a team whose loops are each a lone `!$omp do`.
! RUN: %same -O2 -fopenmp --sluice-directives --sluice-unroll=4 | FileCheck %s --implicit-check-not=general
! RUN: env OMP_NUM_THREADS=3 SLUICE_OFFLOAD=disabled %t | diff %t.expected -
! RUN: %same -O0 -g -fopenmp --sluice-directives --sluice-unroll=4 | FileCheck %s --implicit-check-not=general

include 'grids.inc'

subroutine relax(from, to, n)
  real(8) :: from(n,n), to(n,n), mean
! CHECK-DAG: 'shared_loops_[[@LINE+1]]' of rank 2, on from, to
!$omp do private(mean) schedule(static, 4)
  do j = 2, n - 1
!$omp simd private(mean)
    do i = 2, n - 1
      mean = (from(i-1,j) + from(i+1,j)) / 2
      to(i,j) = (mean + from(i,j+1)) / 2
    end do
  end do
end subroutine

program shared_loops
  use grids
  implicit none
  real(8), allocatable :: u(:,:), v(:,:), spare(:,:)
  real(8) :: most, last
  integer :: t, i, j, n, count, tiles
  n = 60 + command_argument_count()
  allocate (u(n,n), v(n,n))
  call fill(u, n * n, 1)
  v = u
!$omp parallel num_threads(3) private(tiles)
  do t = 1, 12
    call relax(u, v, n)
! CHECK-DAG: 'shared_loops_[[@LINE+1]]' of rank 2, on v, u
!$spd offload
!$omp do collapse(2)
    do j = 2, n - 1
      do i = 2, n - 1
        u(i,j) = (v(i,j) + v(i,j-1)) / 2
      end do
    end do
!$omp end do
!$omp single
    call move_alloc(u, spare)
    call move_alloc(v, u)
    call move_alloc(spare, v)
    print *, t
!$omp end single
  end do
!$omp end parallel
  call show(u, n * n)

  most = 0
  count = 3
!$omp parallel
! CHECK-DAG: 'shared_loops_[[@LINE+1]]' of rank 2, on u; {{.*}} reduced in parallel; {{.*}} reduced in parallel
!$omp do reduction(max:most) reduction(+:count) schedule(guided)
  do j = 1, n
    do i = 1, n
      most = max(most, abs(u(i,j)))
      if (u(i,j) > 0.2d0) count = count + 1
    end do
  end do
! CHECK-DAG: 'shared_loops_[[@LINE+1]]' of rank 1, on v
!$omp do simd lastprivate(last)
  do i = 1, n
    last = v(i,2)
    v(i,2) = 2 * last
  end do
!$omp end do simd nowait
!$omp end parallel
  print *, most, count, last

! CHECK-DAG: 'shared_loops_[[@LINE+1]]' of rank 2, on v; {{.*}} reduced in parallel
!$omp target teams distribute parallel do collapse(2) reduction(+:count)
  do j = 1, n
    do i = 1, n
      if (v(i,j) > 0.2d0) count = count + 1
    end do
  end do
  print *, count
  call sums(u, n)
end program
! CHECK-DAG: "shared-loops.f90:32", {{.*}}"launches": 24, {{.*}}"unroll": 4

! Only a sum that a clause names may be reordered.
subroutine sums(u, n)
  real(8) :: u(n,n), named, other
  named = 0
  k = 0
! CHECK-DAG: 'shared_loops_[[@LINE+1]]' of rank 1, on u; {{.*}} reduced in parallel
!$omp parallel do reduction(+:named) schedule(static, 3)
  do i = 1, n
    named = named + int(99 * u(i,1))
  end do
! CHECK-DAG: 'shared_loops_[[@LINE+1]]' of rank 1, on u; {{.*}} reduced in parallel
!$omp do reduction(+:named) schedule(dynamic)
  do i = 1, n
    named = named + int(99 * u(i,2))
  end do
! CHECK-DAG: 'shared_loops_[[@LINE+1]]_1' of rank 2, on u; {{.*}}'sum' is carried in source order
!$spd offload
  block
!$omp parallel do reduction(max:k)
    do i = 1, n
      k = max(k, int(99 * u(i,1)))
    end do
    other = sum(u / 7)
  end block
  print '(2z17)', named, other
! CHECK-DAG: 'shared_loops_[[@LINE+1]]' of rank 1, on u; {{.*}}'other' is carried in source order
!$spd offload
  block
    other = 0
!$omp do reduction(+:k)
    do i = 1, n
      other = other + u(i,3) / 7
      if (u(i,3) > 0.2d0) k = k + 1
    end do
  end block
  print '(2z17)', other, k
! CHECK-DAG: 'shared_loops_[[@LINE+1]]' of rank 1, on u; {{.*}}'other' is carried in source order
!$omp target map(tofrom: other, k)
  other = 0
!$omp parallel do reduction(+:k) num_threads(1)
  do i = 1, n
    other = other + u(i,4) / 7
    if (u(i,4) > 0.2d0) k = k + 1
  end do
!$omp end target
  print '(2z17)', other, k
end subroutine
