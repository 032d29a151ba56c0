! stencils/heat2d.c in three forms of Fortran. Takes a side, a number of steps and a form.
! Prints a hash of the grid to stdout, and the rate to stderr.
module forms
  implicit none
  real, parameter :: k = 0.2
contains
  subroutine loops(a, b, n, steps)
    real, allocatable :: a(:,:), b(:,:), spare(:,:)
    integer :: n, steps, t, i, j
!$spd region
    do t = 1, steps
!$spd offload
      do j = 2, n - 1
        do i = 2, n - 1
          b(i,j) = k * (a(i,j) + a(i-1,j) + a(i+1,j) + a(i,j-1) + a(i,j+1))
        end do
      end do
      call move_alloc(a, spare)
      call move_alloc(b, a)
      call move_alloc(spare, b)
    end do
  end subroutine

  subroutine sections(a, b, n, steps)
    real, allocatable :: a(:,:), b(:,:)
    integer :: n, steps, t
!$spd region
    do t = 1, steps
!$spd offload
      b(2:n-1,2:n-1) = k * (a(2:n-1,2:n-1) + a(1:n-2,2:n-1) + a(3:n,2:n-1) + a(2:n-1,1:n-2) + a(2:n-1,3:n))
!$spd offload
      a = b
    end do
  end subroutine

  pure subroutine sweep(a, b)
    real, intent(in) :: a(:,:)
    real, intent(inout) :: b(:,:)
    integer :: i, j
!$spd offload
    do concurrent (i = 2:size(a, 1) - 1, j = 2:size(a, 2) - 1)
      b(i,j) = k * (a(i,j) + a(i-1,j) + a(i+1,j) + a(i,j-1) + a(i,j+1))
    end do
  end subroutine

  subroutine concurrent(a, b, steps)
    real :: a(:,:), b(:,:)
    integer :: steps, t
!$spd region
    do t = 1, steps / 2
      call sweep(a, b)
      call sweep(b, a)
    end do
  end subroutine
end module

program heat2d
  use forms
  use iso_fortran_env, only: error_unit, int64
  implicit none
  real, allocatable :: a(:,:), b(:,:)
  integer :: n, steps, i, j
  integer(int64) :: started, ended, ticks, hash
  character(16) :: word
  call get_command_argument(1, word)
  read (word, *) n
  call get_command_argument(2, word)
  read (word, *) steps
  steps = steps + mod(steps, 2)
  call get_command_argument(3, word)
  allocate (a(n,n), b(n,n))
  do j = 1, n
    a(:,j) = [(1 + mod(7 * i + 13 * j, 29) / 32.0, i = 1, n)]
  end do
  b = a

  call system_clock(started, ticks)
  if (word == 'loops') call loops(a, b, n, steps)
  if (word == 'sections') call sections(a, b, n, steps)
  if (word == 'concurrent') call concurrent(a, b, steps)
  call system_clock(ended)

  hash = 0
  do j = 1, n
    do i = 1, n
      hash = ieor(ishftc(hash, 7), int(transfer(a(i,j), i), int64))
    end do
  end do
  print '(z16)', hash
  write (error_unit, '(f0.3, a)') 1d-9 * n * n * steps * ticks / max(1_int64, ended - started), ' GCell/s'
end program
