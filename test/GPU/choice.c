// A time loop of known length says so, and the GPU is started while the CPU goes on.
// RUN: %gpu-build %t --sluice-targets=cpu,cuda --sluice-unroll=1 %s
// RUN: rm -f %t.log && env STANDIN_CODE=%t.code STANDIN_LOG=%t.log SLUICE_REPORT=/dev/stdout \
// RUN:   OMP_NUM_THREADS=1 %t %t.log | FileCheck %s
// CHECK: "device": "cuda", {{.*}} "cpu_launches"

// RUN: sluice-cc -O2 --sluice-targets=cpu,cuda -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --check-prefix=IR --implicit-check-not='call void @sluice_steps_left'
// IR-LABEL: define {{.*}} @converge(
// IR-LABEL: define {{.*}} @main(
// IR: call void @sluice_steps_left(

#include <stdlib.h>
#include <unistd.h>

enum { CELLS = 1 << 19 };

static void count(unsigned *cells) {
#pragma spd offload
  for (int i = 0; i < CELLS; i++)
    cells[i]++;
}

void converge(unsigned *cells, int most) {
#pragma spd region
  for (int t = 0; t < most; t++) {
    count(cells);
    if (cells[0] > 99)
      break;
  }
}

int main(int argc, char **argv) {
  unsigned *cells = calloc(CELLS, sizeof *cells);
#pragma spd region
  for (unsigned t = 1; t < 2000000000; t++) {
    count(cells);
    // The stand-in makes its log when it first runs a kernel.
    if (t % 16 == 0 && cells[CELLS - 1] != t)
      exit(1);
    if (!access(argv[1], F_OK))
      exit(cells[CELLS / 2] != t);
  }
}
