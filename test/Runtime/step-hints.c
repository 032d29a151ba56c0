// A loop with a reduction tells how many steps follow, or what ends it. The
// program's own functions take the runtime's place.
//
// RUN: clang -O2 -DLISTENER -c %s -o %t.o
// RUN: sluice-cc -O2 -Werror=pass-failed %s %t.o -o %t
// RUN: env SLUICE_DEVICE=cpu %t | FileCheck %s

#include <stdint.h>
#include <stdio.h>

#ifdef LISTENER
int64_t left = -1, at_most = -1;
double value, limit;
void sluice_steps_left(uint64_t count) { left = count; }
void sluice_steps_at_most(uint64_t count) { at_most = count; }
void sluice_step_test(double one, double other) { value = one, limit = other; }
void show(void) { printf("%d %d %g\n", (int)left, (int)at_most, value * limit); }
#else
void show(void);
float cells[64];
// For all that the compiler knows, `show` changes it.
struct {
  int steps;
} settings = {4};

#define HALVE \
  sum = 0;    \
  _Pragma("spd offload") for (int i = 0; i < 64; i++) sum += cells[i] *= 0.5f

int main(int argc, char **argv) {
  const int steps = 3 + argc;
  float sum = 0;
  for (int i = 0; i < 64; i++)
    cells[i] = 16;
  // CHECK:      2 -1 0
  // CHECK-NEXT: 1 -1 0
  // CHECK-NEXT: 0 -1 0
#pragma spd region
  for (int t = 0; t < steps; t++) {
    HALVE;
    show();
  }
  // CHECK:      {{.*}} 38 96
  // CHECK-NEXT: {{.*}} 37 48
  // CHECK-NEXT: {{.*}} 36 24
  // CHECK-NEXT: {{.*}} 35 12
#pragma spd region
  for (int t = 0; t < 10 * steps && sum > 3; t++) {
    HALVE;
    show();
  }
  // CHECK-NEXT: {{^.+}}
  // CHECK-NEXT: {{^}}2 {{.+}}
  // CHECK-NEXT: {{^}}1 {{.+}}
  // CHECK-NEXT: {{^}}0 {{.+}}
  // CHECK-NOT:  {{.}}
#pragma spd region
  for (int t = 1; t <= settings.steps; t++) {
    HALVE;
    show();
  }
}
#endif
