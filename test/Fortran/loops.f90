! Loops of each form, on arrays of each kind, give flang's bits and have the user's names.
! RUN: %same -O3 | FileCheck %s --implicit-check-not=general
! RUN: %same -O0 | FileCheck %s --implicit-check-not=general

include 'grids.inc'

module kernels
  implicit none
  type :: grid
    integer :: n
    real(8), allocatable :: level(:,:), flux(:,:)
  end type
  real(8), allocatable :: shared(:,:)
  integer :: counter
contains
  subroutine components(g, limit)
    type(grid), intent(inout) :: g
    real(8), intent(in) :: limit
    integer :: j
! CHECK: loops.f90:[[@LINE+1]]:{{.*}} stream kernel 'loops_[[@LINE+1]]' of rank 2, on g.level, shared, g.flux
!$spd offload
    rows: do j = 2, g%n
      do counter = g%n, 1, -1
        if (g%level(counter,j) < 0) cycle
        g%flux(counter,j) = min(shared(counter,j-1)**3, limit)
      end do
    end do rows
  end subroutine

  pure subroutine any_order(new, old)
    real(8), intent(inout) :: new(:,:)
    real(8), intent(in) :: old(:,:)
    integer :: i, j
! CHECK: on old, new; its loops are interchanged
!$SPD OFFLOAD
    do concurrent (i = 2:size(old, 1), j = 1:size(old, 2))
      new(i,j) = mod(7 * old(i-1,j), 0.3d0) + floor(5 * old(i,j)) + int(1d10 * old(i,j))
    end do
  end subroutine

  subroutine red_black(u, n, colour)
    integer, intent(in) :: n, colour
    real(8), intent(inout) :: u(n,n)
    integer :: i, j
! CHECK: stream kernel {{.*}} on u
    !$spd offload ! A comment.
    do j = 2, n - 1; do i = 2 + mod(j + colour, 2), n - 1, 2
      u(i,j) = 0.25d0 * (u(i-1,j) + u(i+1,j) + &
        ! end do
        & u(i,j-1) + u(i,j+1))
    end do; end do; print *, j, 'end do; do'
  end subroutine

  subroutine blur(new, old, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: new(n,n), old(n,n)
    integer :: i, j, k, l
! CHECK: stream kernel {{.*}} of rank 2
!$spd offload
    do j = 2, n - 1
      do i = 1, n - 1
        do l = j - 1, j + 1
          do k = i, i + 1
            new(i,j) = new(i,j) + old(k,l)
          end do
        end do
      end do
    end do
  end subroutine

  subroutine turn(z, w)
    complex(8), intent(inout) :: z(:), w(:)
    integer :: i
! CHECK: stream kernel {{.*}} of rank 1
!$spd offload
    do i = 2, size(z)
      w(i) = z(i-1) * conjg(z(i)) / (z(i) + (2, 1)) + abs(z(i))
    end do
! CHECK-NEXT: stream kernel 'loops_[[@LINE+1]]' of rank 1
!$spd offload
    forall (i = 2:size(z))
      z(i) = w(i-1)
    end forall
  end subroutine

  ! A NaN replaces the maximum, and the next cell replaces that.
  subroutine greatest(new, old, n, change)
    integer, intent(in) :: n
    real(8), intent(inout) :: new(n,n), old(n,n), change
    integer :: i, j
    change = 0
! CHECK: 'change' is reduced in parallel
!$spd offload
    do j = 1, n
      do i = 2, n
        new(i,j) = old(i-1,j) * 2
        change = max(change, abs(new(i,j) - old(i,j)))
      end do
    end do
    print *, change
  end subroutine
end module

program loops
  use grids
  use kernels
  implicit none
  integer, parameter :: n = 21
  type(grid) :: g
  real(8) :: change
  complex(8) :: z(n), w(n)
  g%n = n
  allocate (g%level(n,n), g%flux(n,n), shared(0:n,0:n))
  call fill(g%level, n * n, 1)
  call fill(g%flux, n * n, 2)
  call fill(shared, size(shared), 3)
  call components(g, 0.2d0)
  print *, counter
  call any_order(g%level, g%flux)
  call any_order(g%level(1:n:2,:), g%flux(n:1:-2,:))
  call red_black(g%flux, n, 0)
  call red_black(g%flux, n, 1)
  call blur(g%level, g%flux, n)
  call show(g%level, n * n)
  call show(g%flux, n * n)
  z = cmplx(g%flux(:,2), g%flux(:,3), 8)
  w = 0
  call turn(z, w)
  print *, w, z
  call greatest(g%level, g%flux, n, change)
  g%flux(n-2,n) = transfer(-1_8, change)
  call greatest(g%level, g%flux, n, change)
  call show(g%level, n * n)
end program
