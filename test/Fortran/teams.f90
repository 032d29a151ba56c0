! A team that can tell its size keeps its threads.
! RUN: flang -O2 -fopenmp %s -o %t.plain && env OMP_NUM_THREADS=3 %t.plain > %t.expected
! RUN: sluice-flang -O2 -fopenmp=libomp --sluice-directives -Rpass=sluice-offload -Rpass-missed=sluice-offload %s -o %t 2>&1 \
! RUN:   | FileCheck %s --implicit-check-not=offloaded
! RUN: env OMP_NUM_THREADS=3 SLUICE_DEVICE=cpu %t | diff %t.expected -

subroutine count_up(k)
  k = k + 1
end subroutine

subroutine double(i, k)
  k = 2 * i
end subroutine

program teams
  implicit none
  integer, parameter :: n = 99
  integer :: a(n), b(n), i, k, s
  real :: x, t
  a = 1
  s = 0
  k = 0
! CHECK-DAG: not offloaded: {{.*}}[TeamIsNeeded]
!$omp parallel reduction(+:s)
  do i = 1, n
    s = s + a(i)
  end do
!$omp end parallel
! CHECK-DAG: not offloaded: {{.*}}[TeamIsNeeded]
!$omp parallel reduction(+:s)
  s = s + 1
!$omp do
  do i = 1, n
    s = s + a(i)
  end do
!$omp end parallel
!$omp parallel do reduction(+:s)
  do i = 1, n
! CHECK-DAG: :[[@LINE+1]]:{{.*}} not offloaded: {{.*}}[TeamIsNeeded]
    s = a(i) - s
  end do
!$spd offload
!$omp parallel do firstprivate(k)
  do i = 1, n
! CHECK-DAG: warning: {{.*}}:[[@LINE+1]]:{{.*}} loop not offloaded: {{.*}}[TeamIsNeeded]
    k = k + 1
    a(i) = k
  end do
! CHECK-DAG: not offloaded: {{.*}}[TeamIsNeeded]
!$omp parallel do firstprivate(k)
  do i = 1, n
    call count_up(k)
    b(i) = k
  end do
  print *, s, sum(a), sum(b)
!$omp parallel
! CHECK-DAG: :[[@LINE+1]]:{{.*}} not offloaded: {{.*}}[TeamIsNeeded]
!$omp do firstprivate(k) schedule(static, 2)
  do i = 1, n
    k = k + 1
    b(i) = k
  end do
!$omp end parallel
  print *, sum(b)

  x = 0
  k = 2
! CHECK-DAG: :[[@LINE+1]]:{{.*}} nest offloaded
!$omp parallel reduction(+:s) private(t)
!$omp do reduction(+:x) firstprivate(k) schedule(dynamic)
  do i = 1, n
    t = k * a(i)
    if (t > 4) s = (b(i) + s) - k
    x = x + 0.5d0 * t
  end do
!$omp end parallel
! CHECK-DAG: :[[@LINE+1]]:{{.*}} nest offloaded
!$omp parallel do private(k) lastprivate(t)
  do i = 1, n
    call double(i, k)
    t = k
    b(i) = k
  end do
  print *, s, x, t, sum(b)
end program
