! The splitter's remarks use the names of the source, and leave out what flang makes up.
! RUN: mkdir -p %t && cd %t
! RUN: sluice-flang -O2 -c %s --sluice-split-force -Rpass=sluice -Rpass-missed=sluice 2>&1 \
! RUN:   | FileCheck %s --implicit-check-not=_Q --implicit-check-not="'point'"

module things
  type point
    real :: x, y
    integer :: k(4)
  end type
! CHECK-DAG: 'shared' not split
  type(point) :: shared(1000)
  interface
    module subroutine inspect(r)
      type(point) :: r(1000)
    end subroutine
    type(point) module function closest(n)
    end function
  end interface
end module

subroutine step(n, total)
  use things
! CHECK-DAG: 'p' split into
! CHECK-DAG: 'seen' not split: its address is passed to 'inspect'
  type(point), save :: p(1000), seen(1000)
  do i = 1, n
    p(i)%x = p(i)%x + i
    seen(i)%y = i
    shared(i)%y = i
  end do
  call inspect(seen)
! CHECK-DAG: a local type point not split: its address is passed to 'closest'
  seen(1) = closest(n)
  total = p(n / 2)%x
end
