C     Fixed form: shared labels, jumps to them, tabs, and columns past 72.
C     RUN: %same -O2 | FileCheck %s
C     RUN: sed "s/$/\r/" %s > %t.crlf.f && sluice-flang -c %t.crlf.f -o %t.o -Rpass=sluice 2>&1 | grep -c "nest offloaded" | grep -x 4
      PROGRAM FIXED
      DOUBLE PRECISION A(9,9), B(9,9)
      N = 9 - IARGC()
      DO 10 J = 1, 9
      DO 10 I = 1, 9
      B(I,J) = 0
   10 A(I,J) = I * J
      DO 5 K = 1.5
C     CHECK-DAG: fixed.f:[[@LINE+1]]:{{.*}} remark: region
c$spd region
      DO 20, K = 1, 3
C     CHECK-DAG: 'fixed_[[@LINE+1]]' of rank 2, on a, b
*$SPD OFFLOAD
      D O 20 J = 2, N
      DO 20 I = 2,
     ! N
      IF (A(I,J) .GT. 50) GO TO 20
      B(I,J) = B(I,J) + A(I-1,J)                                        END DO
   20 CONTINUE
	DO 30 K = 1, 2
C     CHECK-DAG: 'fixed_[[@LINE+1]]' of rank 1
!$spd offload
30	A(:,K) = B(:,K + 3)
	1 + 1
C     CHECK-DAG: 'fixed_[[@LINE+1]]' of rank 1
!$spd offload
      DO 40 I = 1, N
   35 FORMAT(7H;END DO, 1X)
      B(I,1) = DO5K
   40 END DO
      PRINT *, B
c$spd offload
	B=A;L=2
      PRINT *, A, B, I, J, K, L
      END
