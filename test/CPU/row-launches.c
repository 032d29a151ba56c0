// A nest for each row of a host loop does not go on joining the queue.
//
// RUN: clang -O2 -w %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -Werror=pass-failed %s -o %t
// RUN: rm -f %t.json && env -u SLUICE_DEVICE SLUICE_REPORT=%t.json %t | diff %t.expected -
// RUN: FileCheck %s < %t.json
//
// Some dozens of the thousand rows are queued.
// CHECK: "launches": {{[1-9][0-9]}}, "fallbacks": 9{{[0-9][0-9]}}, "reason": "too little work

#include "Inputs/grids.h"

int main(void) {
  const int n = 1000, m = 100, steps = 1;
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2);
  STEPS {
    NEST(0, n, 1, m)
      b AT(0, 0) = (a AT(0, -1) + a AT(0, 0)) / 2;
    for (int i = 0; i < n; i++) {
#pragma spd offload
      for (int j = 0; j < m; j++)
        a AT(0, 0) += b AT(0, 0);
    }
  }
  finish("rows", n, m);
}
