! What flang leaves to its library or to the code generator has the same bits in a kernel.
! RUN: %same -O2 | grep -c 'nest offloaded' | grep -x 1

program arithmetic
  implicit none
  real(8) :: x(10), p(7), results(4,10,7)
  integer :: i, j, n
  x = [0d0, 0d0, 6d0, -6d0, 1.5d0, -1.7d0, 1d19, -1d19, 2d0**63, -2d0**63]
  x(2) = sign(x(1), -1d0)
  p = [3d0, -3d0, 0.5d0, -0.3d0, 1d19, -2d0, transfer(ishft(2047_8, 52), 1d0)]
  n = 10 - command_argument_count()
!$spd offload
  do j = 1, 7
    do i = 1, n
      results(1,i,j) = mod(x(i), p(j))
      results(2,i,j) = modulo(x(i), p(j))
      results(3,i,j) = (x(i) + p(j))**5 + (x(i) - p(j))**(-3)
      results(4,i,j) = int(x(i) * p(j)) / 2 + ceiling(x(i) / p(j), 8) / 2
    end do
  end do
  print '(4es26.17e3)', results
end program
