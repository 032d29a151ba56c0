// A lane that is out of range is undefined only if it is reached.
// RUN: sluice-cc -O1 -Wno-array-bounds -c %s -o %t.o -Rpass=sluice-offload 2>&1 | FileCheck %s
// CHECK: nest offloaded

typedef float four __attribute__((vector_size(16)));

void spread(int n, float *a, four *v, int never) {
#pragma spd offload
  for (int i = 0; i < n; i++)
    a[i] = (v[i] * 2)[1] + (never ? (v[i] * 3)[100000] : 0);
}
