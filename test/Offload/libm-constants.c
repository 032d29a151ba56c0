// A libm call rounds as the original's also where its argument turns out to be
// constant outside the nest: in a global, in a caller, in a short loop, or at
// the link.
// RUN: %compare -O2 | FileCheck %s --check-prefixes=CHECK,FILE --implicit-check-not=warning:
// RUN: %compare -O2 -flto -fuse-ld=lld | FileCheck %s --check-prefixes=CHECK,LINK --implicit-check-not=warning:
#include "harness.h"

// CHECK: :[[#@LINE+7]]:{{.*}} warning: {{.*}} 'tanhf'{{.*}} [FoldedCall]
// CHECK: :[[#@LINE+11]]:{{.*}} warning: {{.*}} 'pow'{{.*}} [FoldedCall]
// CHECK: :[[#@LINE+16]]:{{.*}} warning: {{.*}} 'pow'{{.*}} [FoldedCall]
// CHECK: warning: {{.*}} 'powi'{{.*}} [FoldedCall]
void scale(int cells, float *out, float gain) {
#pragma spd offload
  for (int k = 0; k < cells; k++)
    out[k] *= tanhf(gain);
}
void power(int cells, double *out, double exponent) {
#pragma spd offload
  for (int k = 0; k < cells; k++)
    out[k] = pow(out[k], exponent);
}
TEST(from_a_short_loop) {
  for (int t = 0; t < 3; t++)
#pragma spd offload
    for (int k = 0; k < n * m; k++)
      y[k] += pow(x[k], t - 1);
}
void soften(int cells, double *out, double exponent) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd offload
  for (int k = 0; k < cells; k++)
    out[k] = pow(out[k], exponent);
}
TEST(from_callers) {
  for (int t = 0; t < steps; t++) {
    scale(n * m, a, 0.16f), scale(n * m, b, 0.3f);
    power(n * m, x, 0.5), power(n * m, y, -1);
    soften(n * m, x, 0.7), soften(n * m, y, 1.1);
  }
}

static float own_gain = 0.16f;
static struct {
  int taps;
  float gain;
} settings = {3, 0.3f};
float shared_gain = 0.16f;
TEST(from_globals) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int k = 0; k < n * m; k++) {
      a[k] *= tanhf(own_gain) * 7;
      b[k] *= tanhf(settings.gain) * 3;
      c[k] *= tanhf(shared_gain) * 7;
    }
  }
}

// Whether or not the taps are unrolled, these calls give the same.
static float width = 1.5f;
TEST(taps_from_a_global) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd offload
  for (int k = 0; k < n * m; k++) {
    float sum = 0;
    for (int d = 0; d < 3; d++)
      sum += a[k + d] * expf((float)-d / width);
    b[k] = sum;
  }
}

int length = 16;
TEST(from_the_link) {
  // FILE: :[[#@LINE+2]] offloaded
  // LINK: :[[#@LINE+1]] refused {{.*}} may fold a libm call
#pragma spd offload
  for (int k = 0; k < length; k++)
    c[k] *= tanhf(0.05f * (float)k);
}

// The optimiser makes this an ldexp, which rounds no differently.
TEST(integer_power_of_two) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd offload
  for (int k = 0; k < n * m; k++)
    x[k] *= pow(2, id[k] * 537 - 1074);
}

// An integer power runs by squaring, but is folded by pow.
TEST(integer_powers) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd offload
  for (int k = 0; k < n * m; k++)
    x[k] = __builtin_powi(x[k] > 0.5 ? x[k] : 0, 3) + __builtin_powi(1.37, 13);
#pragma spd offload
  for (int k = 0; k < n * m; k++)
    y[k] = __builtin_powi(y[k] > 0.5 ? 1.1 : 1.37, 13);
}
