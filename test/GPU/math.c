// A nest that calls libm stays off the GPU, unless other rounding is allowed.
// RUN: sluice-cc -O1 -c -o %t.o --sluice-targets=cuda %s 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: %gpu-build %t --sluice-targets=cuda --sluice-device-math %s
// RUN: %gpu-run cuda %t | FileCheck %s --implicit-check-not=cpu_launches
// CHECK: "device": "cuda", "launches": 1, "fallbacks": 0,

#include "Inputs/grids.h"
#include <float.h>
#include <math.h>

enum { SPECIAL = 16, N = 4000, FUNCTIONS = 11 };
static const double special[SPECIAL] = {0,  -0.0, 1,    -1,      INFINITY, -INFINITY, NAN, 5e-324,
                                        -3, 0.5,  -740, DBL_MIN, 709.5,    -1070,     2,   1e9};
static double x[N], y[N], got[FUNCTIONS][N];

static void compare(const char *name, double ours, double theirs, double ulps, int i) {
  const double ulp = fmax(fabs(theirs) * DBL_EPSILON, 5e-324);
  const int same = isnan(theirs)
                       ? isnan(ours)
                       : signbit(ours) == signbit(theirs) && (ours == theirs || fabs(ours - theirs) <= ulps * ulp);
  if (!same)
    printf("%s(%a, %a) is %a, not %a\n", name, x[i], y[i], ours, theirs);
}

int main(void) {
  uint32_t seed = 1;
  for (int i = 0; i < N; i++) {
    x[i] = ldexp(next(&seed) - 1.3, i % 30 - 18) / 3;
    y[i] = 9 * (next(&seed) - 1.5);
    if (i < SPECIAL * SPECIAL)
      x[i] = special[i % SPECIAL], y[i] = special[i / SPECIAL];
  }
#pragma spd offload
  for (int i = 0; i < N; i++) {
    // REFUSED: math.c:[[#@LINE+1]]:{{.*}} 'exp' would round differently {{.*}} [RoundsDifferently]
    got[0][i] = exp(x[i]);
    got[1][i] = exp2(x[i]), got[2][i] = log(x[i]), got[3][i] = log2(x[i]), got[4][i] = log10(x[i]);
    got[5][i] = sin(x[i]), got[6][i] = cos(x[i]), got[7][i] = tan(x[i]), got[8][i] = tanh(x[i]);
    got[9][i] = pow(x[i], y[i]), got[10][i] = expf((float)y[i]);
  }
  double (*const unary[])(double) = {exp, exp2, log, log2, log10, sin, cos, tan, tanh};
  const char *const names[] = {"exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan", "tanh"};
  for (int i = 0; i < N; i++) {
    for (int f = 0; f < 9; f++)
      compare(names[f], got[f][i], unary[f](x[i]), 4, i);
    const double power = pow(x[i], y[i]);
    compare("pow", got[9][i], power, 4 + 2 * fmin(750, fabs(log(fabs(power)))), i);
    compare("expf", got[10][i], expf((float)y[i]), FLT_EPSILON / DBL_EPSILON, i);
  }
}
