! Ripples on a periodic pond: the linear shallow-water equations, in array syntax.
! Takes a side and a number of steps. Prints the pond's energy to stdout, and the rate to stderr.
! Build: sluice-flang -O3 -march=native ripples.f90
program ripples
  use iso_fortran_env, only: error_unit, int64
  implicit none
  real, parameter :: courant = 0.4
  real, allocatable :: height(:,:), u(:,:), v(:,:)
  integer :: n, steps, t, i, j
  integer(int64) :: started, ended, ticks

  n = argument(1, 4000)
  steps = argument(2, 48)
  allocate (height(n,n), u(n,n), v(n,n), source=0.0)
  do concurrent (j = 1:n, i = 1:n)
    height(i,j) = 1 / (1 + real(i - n / 3)**2 + real(j - n / 2)**2)
  end do

  call system_clock(started, ticks)
!$spd region
  do t = 1, steps
!$spd offload
    u = u - courant * (cshift(height, 1, 1) - height)
!$spd offload
    v = v - courant * (cshift(height, 1, 2) - height)
!$spd offload
    height = height - courant * (u - cshift(u, -1, 1) + v - cshift(v, -1, 2))
  end do
  call system_clock(ended)

  print '(es24.16)', sum(dble(height)**2 + dble(u)**2 + dble(v)**2)
  write (error_unit, '(f0.3, a)') 1d-9 * n * n * steps * ticks / max(1_int64, ended - started), ' GCell/s'

contains
  integer function argument(position, otherwise)
    integer, intent(in) :: position, otherwise
    character(16) :: word
    argument = otherwise
    call get_command_argument(position, word)
    if (word /= '') read (word, *) argument
  end function
end program
