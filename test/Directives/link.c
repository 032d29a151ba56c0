// Under -flto, the link finds a time loop whose nests are in another file, and drops the region that file had chosen.
// DEFINE: %{cc} = sluice-cc --sluice-directives --sluice-unroll=4 -Werror -O2 -fopenmp -fverify-intermediate-code
// RUN: clang -O2 -fopenmp -DSOLVER -DMAIN %s -o %t.plain && %t.plain > %t.expected
// RUN: %{cc} -flto -DSOLVER -c %s -o %t.solver.o && %{cc} -flto -DMAIN -c %s -o %t.main.o
// RUN: sluice-cc -O2 -fopenmp -flto %t.solver.o %t.main.o -o %t
// RUN: rm -f %t.report && env SLUICE_DEVICE=cpu SLUICE_REPORT=%t.report %t | diff %t.expected -
// RUN: FileCheck %s --implicit-check-not=region < %t.report

// Each step of -save-temps is a process of its own.
// RUN: %{cc} -save-temps=obj -DSOLVER -DMAIN %s -o %t.temps
// RUN: rm -f %t.report && env SLUICE_DEVICE=cpu SLUICE_REPORT=%t.report %t.temps | diff %t.expected -
// RUN: grep '"launches": 24, "fallbacks": 0.*"unroll": 4' %t.report
#include <stdio.h>

void smooth(int n, int fields, float *to, const float *from);

#ifdef SOLVER
__attribute__((noinline)) void smooth(int n, int fields, float *to, const float *from) {
  for (int field = 0; field < fields; field++) {
#pragma omp parallel for
    for (int i = field * n + 1; i < field * n + n - 1; i++)
      to[i] = 0.5f * (from[i - 1] + from[i + 1]);
  }
}
#endif

#ifdef MAIN
int main(int argc, char **argv) {
  static float a[1000] = {[500] = 1}, b[1000];
  volatile int asked = 12;
  int steps = asked;
  // CHECK: "region": "{{.*}}link.c:[[#@LINE+1]]", {{.*}}"launches": 24, "fallbacks": 0, {{.*}}"unroll": 4
  for (int t = 0; t < steps; t++) {
    smooth(1000, argc, b, a);
    smooth(1000, argc, a, b);
  }
  printf("%a\n", a[502]);
}
#endif
