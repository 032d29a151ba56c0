! OpenMP's loops are nests, with or without a directive of Sluice's, and with or without -fopenmp.
! RUN: %same -O2 -fopenmp --sluice-directives --sluice-unroll=4 | FileCheck %s --implicit-check-not=general
! RUN: %same -O1 --sluice-directives --sluice-unroll=4 | FileCheck %s --implicit-check-not=general

include 'grids.inc'

program openmp
  use grids
  implicit none
  real(8), allocatable :: u(:,:), v(:,:)
  real(8) :: most, mean
  integer :: t, i, j, n, count
  n = 60 + command_argument_count()
  allocate (u(n,n), v(n,n))
  call fill(u, n * n, 1)
  v = u
  do t = 1, 12
! CHECK-DAG: 'openmp_[[@LINE+1]]' of rank 2, on u, v
!$omp parallel do collapse(2) &
!$omp& private(mean)
    do j = 2, n - 1
      do i = 2, n - 1
        mean = (u(i-1,j) + u(i+1,j)) / 2
        v(i,j) = (mean + u(i,j+1)) / 2
      end do
    end do
!$omp end parallel do
! CHECK-DAG: 'openmp_{{[0-9]+}}' of rank 2, on v, u
!$omp parallel
!$omp do schedule(dynamic)
    do j = 1, n
      do i = 1, n
        u(i,j) = v(i,j)
      end do
    end do
!$omp end do nowait
!$omp end parallel
  end do
  call show(u, n * n)

  most = 0
  count = 3
!$omp parallel do reduction(max:most) reduction(+:count)
! CHECK-DAG: 'openmp_[[@LINE+1]]' of rank 2, on u; {{.*}} reduced in parallel; {{.*}} reduced in parallel
!$spd offload
  do j = 1, n
    do i = 1, n
      most = max(most, abs(u(i,j)))
      if (u(i,j) > 0.2d0) count = count + 1
    end do
  end do
  print *, most, count

! CHECK-DAG: 'openmp_[[@LINE+1]]' of rank 1, on u
!$acc parallel loop
  do i = 1, n
    u(i,1) = 2 * u(i,1)
  end do
  call show(u, n * n)

!$omp master
!$spd offload
  u = u + v
  call show(u, n * n)
!$omp end master
end program
! CHECK: "openmp.f90:17", {{.*}}"unroll": 4
