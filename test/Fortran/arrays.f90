! An array statement is one kernel, without temporaries, unless its two sides overlap.
! RUN: %same -O2 | FileCheck %s --implicit-check-not=general
! RUN: %same -O0 | FileCheck %s --implicit-check-not=general
! RUN: %t.plain all > %t.expected
! RUN: env SLUICE_DEVICE=cpu %t all | diff %t.expected -

include 'grids.inc'

subroutine statements(a, b, p, n)
  use grids
  implicit none
  real(8), allocatable, target :: a(:,:), b(:,:)
  real(8), pointer :: p(:,:), q(:,:)
  real(8) :: most, total
  integer :: n
! CHECK: 'arrays_[[@LINE+1]]' of rank 2
!$spd offload
  b = a
! CHECK-NEXT: 'arrays_[[@LINE+1]]' of rank 2
!$spd offload
  a = a + 0.1d0 * b
! CHECK-NEXT: 'arrays_[[@LINE+1]]' of rank 2
!$spd offload
  p(2:n,:) = a(1:n-1,:) - p(2:n,:)
! CHECK-NEXT: 'arrays_[[@LINE+1]]' of rank 2
!$spd offload
  b = cshift(a, 1, 1) + cshift(a, -2, 1) - cshift(p, -1, 2)
! CHECK-NEXT: 'arrays_[[@LINE+1]]' of rank 2
!$spd offload
  where (b > 0.5d0) b = 0.5d0
! CHECK-NEXT: 'arrays_[[@LINE+1]]' of rank 2{{.*}} 'maxval' is reduced in parallel
!$spd offload
  most = sqrt(maxval(abs(b - a))) / n
! CHECK-NEXT: 'arrays_[[@LINE+1]]' of rank 2{{.*}} 'sum' is carried in source order
!$spd offload
  total = most + sum(a * b)
  print *, most, total
  call show(b, size(b))
  q => b
! CHECK-NEXT: 'arrays_[[@LINE+1]]' of rank 2
!$spd offload
  q = p
! CHECK-NEXT: 'arrays_[[@LINE+2]]' of rank 2, on a, temporary
! CHECK-NEXT: 'arrays_[[@LINE+1]]_{{.}}' of rank 2
!$spd offload
  a(2:n-1,:) = a(1:n-2,:) + a(3:n,:)
! Unrolled, the short loop would hide the overlap.
! CHECK-NEXT: on a, temporary
! CHECK-NEXT: on temporary, a
!$spd offload
  a(2:4,:) = a(1:3,:) + 1
  call show(a, size(a))
  call show(b, size(b))
  call show(p, size(p))
end subroutine

! What `second` is made from changes before it is read.
subroutine reused(a, b, n)
  real(8) :: a(n), b(n)
! CHECK: on {{second|temporary}}, a
!$spd offload
  block
    real(8), allocatable :: first(:), second(:)
    allocate (first(n), second(n))
    first(:) = a
    second(:) = 2 * first
    first(:) = b
    a = second
    deallocate (first, second)
  end block
end subroutine

! Each temporary is made from a scalar that its reader changes.
module offsets
  real(8) :: offset = 0.5d0, cells(12) = 1
  integer(8) :: gap
contains
  elemental real(8) function raised(x)
    real(8), intent(in) :: x
    raised = x + offset
  end function

  elemental real(8) function lifted(x)
    real(8), intent(in) :: x
    lifted = x + cells(1)
  end function

  subroutine carried(a, b, n)
    real(8) :: a(n,n), b(n,n)
    integer(8) :: i, j
! CHECK: on temporary{{[,;]}}
!$spd offload
    block
      associate (old => raised(a(:,1)))
        do i = 1, n
          offset = old(i)
        end do
      end associate
    end block
    print *, offset
! CHECK: on temporary{{[,;]}}
!$spd offload
    block
      associate (old => raised(a))
        do j = 1, n
          offset = j
          do i = 1, n
            b(i,j) = old(i,j)
          end do
        end do
      end associate
    end block
    if (command_argument_count() == 0) return
! This cell only seems to move. The original runs.
! CHECK: on temporary{{[,;]}}
!$spd offload
    block
      gap = 0
      b(1,1) = 2
      associate (old => lifted(a(:,1)))
        do i = 1, n
          cells(1 + gap * i) = old(i)
        end do
      end associate
    end block
    print *, cells
  end subroutine
end module

program arrays
  use grids
  use offsets
  implicit none
  interface
    subroutine statements(a, b, p, n)
      real(8), allocatable, target :: a(:,:), b(:,:)
      real(8), pointer :: p(:,:)
      integer :: n
    end subroutine
  end interface
  real(8), allocatable :: a(:,:), b(:,:)
  real(8), pointer :: p(:,:)
  real(8) :: odd(2)
  integer :: k
  odd = transfer([ishft(2047_8, 52), -1_8], odd)
  allocate (a(19,0:11), b(19,12), p(19,12))
  do k = 1, 4
    call fill(a, size(a), k)
    call fill(p, size(p), 5)
    ! Infinity, then a NaN in the first cell, then nothing but NaN.
    if (k == 2) a(4,4) = odd(1)
    if (k == 3) a(1,0) = odd(2)
    if (k == 4) a = odd(2)
    call statements(a, b, p, 19)
  end do
  call fill(a, size(a), 1)
  call fill(b, size(b), 2)
  call reused(a, b, size(a))
  call show(a, size(a))
  call carried(a, b, 12)
  call show(b, size(b))
end program
