// A nest that reads its bases and bounds from a local struct or vector does not
// keep that variable in memory, unless the nest could write there.
// RUN: %compare -Werror=pass-failed -O2 | FileCheck %s
// RUN: sluice-c++ -O2 -I%S/Inputs -fno-discard-value-names -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --check-prefix=IR
#include "harness.h"
#include <vector>

struct Fields {
  float *in, *out;
  long cells;
};

// IR-LABEL: define {{.*}}local_struct
// IR-NOT: alloca %struct.Fields
// IR: @sluice_launch
TEST(local_struct) {
  Fields f = {a, b, (long)n * m};
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (long i = 1; i < f.cells; i++)
      f.out[i] = f.in[i - 1] + f.in[i];
    std::swap(f.in, f.out);
  }
}

static void smooth(Fields f, int steps) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (long i = 1; i < f.cells; i++)
      f.out[i] += f.in[i - 1];
  }
}

// IR-LABEL: define {{.*}}by_value
// IR-NOT: alloca %struct.Fields
// IR: @sluice_launch
TEST(by_value) { smooth({a, b, (long)n * m}, steps); }

// IR-LABEL: define {{.*}}local_vector
// IR-NOT: alloca %"class.std::vector
// IR: @sluice_launch
TEST(local_vector) {
  std::vector<float> u(n + 1, 1.5f);
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd offload
  for (size_t i = 0; i < u.size(); i++)
    a[i] += u[i];
}

struct Counted {
  int data[7], count;
};

// The last store changes the bound, so the watch must stay.
TEST(own_bound) {
  Counted s = {{}, 64};
  int *volatile hidden = (int *)&s;
  int *p = hidden;
  // CHECK: :[[#@LINE+1]] refused {{.*}} overlaps a bound
#pragma spd offload
  for (int i = 0; i < s.count; i++)
    p[i] = 3;
  show(&s, sizeof s);
}

// The same, through a pointer that the optimiser can follow.
TEST(own_bound_in_sight) {
  Counted s = {{}, 64};
  int *p = (int *)&s;
  // CHECK: :[[#@LINE+1]] refused {{.*}} overlaps a bound
#pragma spd offload
  for (int i = 0; i < s.count; i++)
    p[i] = n & 7;
  printf(" %d %d", s.data[6], s.count);
}
