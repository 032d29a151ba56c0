// The advice for a pragma that is wrong gets its nest offloaded.
// RUN: %follow --cases=%s --then='nest offloaded' \
// RUN:   sluice-cc -O1 -fopenmp -S -emit-llvm %s -o %t -Rpass=sluice-offload [[:-DFIXED]]

#include "Inputs/fix.h"

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define CLEAR EACH(i) a[i] = 0;

// Case UnknownPragma
void misspelt(int n, float *a) { FIX((PRAGMA(spd ofload)), (OFFLOAD)) CLEAR }

// Case UnknownClause
void clause(int n, float *a) { FIX((PRAGMA(spd offload quickly)), (OFFLOAD)) CLEAR }

// Case VectorLengthClause
void lanes(int n, float *a) { FIX((PRAGMA(spd offload vector_length(4))), (OFFLOAD)) CLEAR }

// Case UnrollCountClause
void depth(int n, float *a) { FIX((PRAGMA(spd region unroll_count(4))), (REGION)) EACH(t) OFFLOAD CLEAR }

// Case ConnectClause
void connects(int n, float *a, float *b) {
  FIX((PRAGMA(spd region connect(a, b))), (REGION)) EACH(t) {
    OFFLOAD EACH(i) b[i] = a[i] + 1;
    FIX((), (OFFLOAD EACH(i) a[i] = b[i];))
  }
}

// Case MisplacedRegion
void region(int n, float *a) { FIX((REGION n--;), (n--; REGION)) EACH(t) OFFLOAD CLEAR }

// Case MisplacedOffload
void offload(int n, float *a) { FIX((OFFLOAD n--;), (n--; OFFLOAD)) CLEAR }

// Case OpenMPConstruct
void tasks(int n, float *a) { OFFLOAD FIX((PRAGMA(omp taskloop)), (PRAGMA(omp parallel for))) CLEAR
}

// Case OpenMPLabel
void fenced(int n, float *a) {
  OFFLOAD PRAGMA(omp parallel for) EACH(i) {
    FIX((__asm__("");), ())
    a[i] = 0;
  }
}
