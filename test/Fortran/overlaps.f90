! Where its two sides overlap, a statement keeps one temporary array, and its steps still cascade.
! RUN: %same -O2 --sluice-unroll=4 | FileCheck %s --implicit-check-not=general --implicit-check-not=keeps
! RUN: %same -O0 --sluice-unroll=4 | FileCheck %s --implicit-check-not=general --implicit-check-not=keeps

include 'grids.inc'

subroutine shifts(a, b, n)
  use grids
  real(8) :: a(n,n), b(n,n)
! CHECK: 'overlaps_[[@LINE+2]]' of rank 2, on a, temporary
! CHECK-NEXT: 'overlaps_[[@LINE+1]]_1' of rank 2, on temporary, a
!$spd offload
  a(2:n,:) = a(1:n-1,:)
! CHECK-NEXT: 'overlaps_[[@LINE+2]]' of rank 2, on a, temporary
! CHECK-NEXT: 'overlaps_[[@LINE+1]]_1' of rank 2, on temporary, a
!$spd offload
  forall (j = 1:n, i = 2:n-1) a(i,j) = a(i-1,j) - a(i+1,j)
! CHECK-NEXT: 'overlaps_[[@LINE+1]]' of rank 2, on {{[ab], [ab]}} [
!$spd offload
  where (a > 0.5d0)
    a = 0.5d0
    b = b - a
  elsewhere (b > 0)
    b = a
  elsewhere
    a = -b
  end where
! The second assignment reads what the first writes in another cell.
! CHECK-NEXT: 'overlaps_[[@LINE+2]]' of rank 2, on a, b
! CHECK-COUNT-2: 'overlaps_[[@LINE+1]]_{{.}}' of rank 2
!$spd offload
  where (a(2:n,:) > 0)
    b(2:n,:) = 1
  elsewhere
    a(2:n,:) = b(1:n-1,:)
  end where
  call show(a, n * n)
  call show(b, n * n)
end subroutine

subroutine others(a, x, n)
  use grids
  real(8) :: a(n,n), x(2*n)
! CHECK: 'overlaps_[[@LINE+1]]' of rank 1, on x, temporary
!$spd offload
  x = x(2*n:1:-1) + 1
! CHECK: 'overlaps_[[@LINE+1]]' of rank 1, on x, temporary
!$spd offload
  forall (i = 2:n, x(i) > 1.1d0) x(i) = x(i-1) + x(i+1)
! A few values in each iteration stay in registers.
! CHECK: 'overlaps_[[@LINE+1]]' of rank 1, on a [
!$spd offload
  do j = 1, n
    a(1:2,j) = a(2:3,j) + a(1:2,j)
  end do
  call show(a, n * n)
  call show(x, 2 * n)
end subroutine

program overlaps
  use grids
  implicit none
  real(8), allocatable :: u(:,:), v(:,:)
  integer :: t, n
  n = 70 + command_argument_count()
  allocate (u(n,n), v(n,n))
  call fill(u, n * n, 1)
  call fill(v, n * n, 2)
  call shifts(u, v, n)
  call others(u, v, n)
!$spd region
  do t = 1, 12
! CHECK: 'overlaps_[[@LINE+1]]' of rank 2, on u, temporary
!$spd offload
    u(2:n-1,2:n-1) = (u(1:n-2,2:n-1) + u(3:n,2:n-1) + u(2:n-1,1:n-2) + u(2:n-1,3:n)) / 4
  end do
!$spd region
  do t = 1, 12
! CHECK: 'overlaps_[[@LINE+2]]' of rank 2, on v, temporary
! CHECK-NEXT: 'overlaps_[[@LINE+1]]_1' of rank 2, on temporary, v
!$spd offload
    v = (cshift(v, 1, 1) + cshift(v, -1, 1) + cshift(v, 1, 2) + cshift(v, -1, 2)) / 4
  end do
! Each step needs another size.
!$spd region
  do t = 2, n
!$spd offload
    u(2:t,:) = u(1:t-1,:) + v(2:t,:)
  end do
  call show(u, n * n)
  call show(v, n * n)
end program
! CHECK: region fuses overlaps_74, overlaps_74_1
! CHECK: "overlaps.f90:71", {{.*}}"unroll": 4
! CHECK: "overlaps.f90:77", {{.*}}"unroll": 4
