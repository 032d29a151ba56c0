// The advice for a loop that keeps its directive gets it offloaded.
// RUN: %follow --cases=%s --then='nest offloaded' sluice-cc -O1 -fopenmp --sluice-directives -S -emit-llvm %s -o %t \
// RUN:   -Rpass=sluice-offload -Rpass-missed=sluice-offload [[:-DFIXED]]

#include "Inputs/fix.h"

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

// Case ThreadVariable
FIX((_Thread_local), ()) float scale;
void own(int n, float *a) { PRAGMA(omp parallel for) EACH(i) a[i] *= scale;
}

// Case CopiedVariable
float copied(int n, float *a) {
  float twice = 0;
  FIX((PRAGMA(omp target teams distribute)), (PRAGMA(omp target teams distribute private(twice)))) EACH(i) {
    twice = 2 * a[i];
    a[i] = twice * twice;
  }
  return twice;
}

// Case TeamIsNeeded
void note(void);
void team(int n, float *a) {
#pragma omp parallel
  {
    FIX((), (PRAGMA(omp single))) note();
#pragma omp for
    EACH(i) a[i] = 0;
  }
}
