// The report lists the nests, and the lines that ended cascades, the costliest first.
// RUN: sluice-cc -O2 -DMAIN %s -c -o %t.o && clang -c %s -o %t.look.o
// RUN: sluice-cc %t.o %t.look.o -o %t
// RUN: env SLUICE_DEVICE=cpu SLUICE_REPORT=%t.json %t && python3 -m json.tool --compact %t.json | FileCheck %s
// RUN: env SLUICE_DEVICE=cpu SLUICE_REPORT=- %t 2>&1 | FileCheck %s --check-prefix=TABLE

void look(float *cells);

#ifdef MAIN
#include <stdio.h>
#include <stdlib.h>

enum { N = 1 << 16 };

int main(int argc, char **argv) {
  float *a = calloc(N, sizeof *a), *b = calloc(N, sizeof *b);
  FILE *sink = fopen("/dev/null", "w");
  float *same = argc == 1 ? a + 1 : b;
#pragma spd region
  for (int t = 0; t < 12; t++) {
    // CHECK-DAG: profile.c:[[#@LINE+2]]","fallbacks":0,"seconds":{{[0-9.e-]+}},"launches":12,
    // TABLE-DAG: nest {{.*}}profile.c:[[#@LINE+1]]: 0.{{[0-9]+}} s on cpu, {{[0-9]+\.[0-9]+}} GB/s, 12 launched, 0 fell back
#pragma spd offload
    for (int i = 1; i < N - 1; i++)
      b[i] = a[i - 1] + a[i + 1] + 1;
    if (t == 11) {
      // CHECK-DAG: profile.c:[[#@LINE+1]]","fallbacks":1,"seconds":{{[0-9.e-]+}},"launches":0,
#pragma spd offload
      for (int i = 0; i < N - 1; i++)
        same[i] = a[i] / 2;
    }
    // CHECK-DAG: profile.c:[[#@LINE+3]]","cascades":3,"launches":9,
    // TABLE-DAG: cascades ended at {{.*}}profile.c:[[#@LINE+2]]: 3, with 9 launches in
    if (t % 3 == 2 && t < 9)
      look(b);
    // CHECK-DAG: profile.c:[[#@LINE+2]]","cascades":1,"launches":1,
    if (t == 9)
      fwrite(b, sizeof *b, 2, sink);
  }
  fclose(sink);
  free(a);
  free(b);
}
#else
void look(float *cells) { cells[0] = cells[1]; }
#endif
