// Without -march, the widest code that the processor has is picked at run time,
// and the bits are those of the SSE2 build: no multiply-add is fused.
//
// REQUIRES: qemu-x86_64, x86_64-host
// RUN: clang -O2 -w %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 --sluice-tile=100 -Rpass=sluice-offload %s -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: export SLUICE_DEVICE=cpu OMP_NUM_THREADS=1 SLUICE_REPORT=%t.json
// RUN: %t | diff %t.expected -
// RUN: %t no-avx512 | diff %t.expected -
// RUN: qemu-x86_64 -cpu max,-avx512f %t no-tables > /dev/null
// RUN: FileCheck %s --check-prefix=AVX2 < %t.json
// RUN: qemu-x86_64 -cpu Nehalem %t | diff %t.expected -
// RUN: FileCheck %s --check-prefix=SSE2 --implicit-check-not=fused_steps < %t.json
//
// REMARK: cascade for cpu: {{[0-9]+}} fused steps on {{[0-9]+}} rows of 16 lanes
// AVX2: "vector_length": 8,{{.*}}"fused_steps"
// SSE2: "vector_length": 4,

// QEMU 7 faults on lanes that are masked off. It also gets some gathers wrong,
// so it only shows, without a table, that the AVX2 code is picked and needs
// nothing more.
#define GUARD PROT_READ
#include "Inputs/grids.h"
#include <string.h>

static void smooth(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2), *gain = ARRAY(float, 11, 0.5);
  unsigned char *kind = ARRAY(unsigned char, n * m, 8.1);
  STEPS {
    NEST(1, n - 1, 1, m - 1)
      b AT(0, 0) = 0.3f * a AT(-1, 1) + gain[kind AT(0, 0)] * a AT(1, -1) + a AT(0, 0) / 3;
    SWAP(a, b);
  }
}

static void shift(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2);
  STEPS {
    NEST(1, n - 1, 1, m - 1)
      b AT(0, 0) = 0.3f * a AT(-1, 1) + a AT(0, 0) / 3;
    SWAP(a, b);
  }
}

extern unsigned sluice_cpu_isa __attribute__((weak));

int main(int argc, char **argv) {
  if (argc > 1 && sluice_cpu_isa > 1)
    sluice_cpu_isa = 1;
  RUN(shift);
  if (argc < 2 || strcmp(argv[1], "no-tables"))
    RUN(smooth);
}
