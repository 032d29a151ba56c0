! Fills and prints arrays of any rank.
module grids
  implicit none
contains
  subroutine fill(x, count, seed)
    integer, intent(in) :: count, seed
    real(8), intent(out) :: x(count)
    integer :: k
    do k = 1, count
      x(k) = mod(k * k + 7 * seed * k, 29) / 29d0 - 0.25d0
    end do
  end subroutine

  subroutine show(x, count)
    integer, intent(in) :: count
    real(8), intent(in) :: x(count)
    integer(8) :: hash
    integer :: k
    hash = 1
    do k = 1, count
      hash = ieor(ishftc(hash, 7), merge(transfer(x(k), hash), 1_8, x(k) == x(k)))
    end do
    print '(z16)', hash
  end subroutine
end module
