// A choice that a dear nest has led to holds for a cheap one of the same size, also after a sync.
// RUN: sluice-cc -O1 --sluice-targets=cpu,cuda --sluice-unroll=1 --sluice-emit-dir=%t.code %s -o %t
// RUN: rm -f %t.log && env STANDIN_CODE=%t.code STANDIN_LOG=%t.log OMP_NUM_THREADS=1 %t %t.log
// RUN: FileCheck %s < %t.log

#include <stdlib.h>
#include <unistd.h>

enum { CELLS = 1 << 18 };

int (*unknown)(const char *, int) = access;
unsigned *exposed;

int main(int argc, char **argv) {
  unsigned *cells = exposed = calloc(CELLS, sizeof *cells);
#pragma spd region
  for (unsigned t = 1; t < 2000000000; t++) {
    // No CPU has vectors for these divisions.
#pragma spd offload
    for (int i = 0; i < CELLS; i++)
      cells[i] = (cells[i] * 3 + t) / (i | 1) + (cells[i] >> 3) % (t + i) + (cells[i] | 7);
    // The stand-in makes its log when it first runs a kernel.
    if (t % 8 == 0 && cells[1] && !unknown(argv[1], F_OK)) {
      // CHECK: sluice_cheap_nests_[[#@LINE+1]]_
#pragma spd offload
      for (int i = 0; i < CELLS; i++)
        cells[i] = 1;
      exit(cells[0] != 1);
    }
  }
}
