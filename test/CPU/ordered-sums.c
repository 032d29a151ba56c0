// Sums in source order run in vectors, and have the bits of the plain loop: at
// ties, at the ends of a binade and of the range, and in every rounding mode.
//
// DEFINE: %{flags} =
// DEFINE: %{check} = clang -w %{flags} %s -lm -o %t.plain && %t.plain > %t.expected && \
// DEFINE:   sluice-cc -Werror=pass-failed -fverify-intermediate-code %{flags} %s -lm -o %t && \
// DEFINE:   env SLUICE_OFFLOAD=mandatory %offloaded %t.expected %t > %t.out && \
// DEFINE:   FileCheck %s < %t.out
// REDEFINE: %{flags} = -O1 -march=native -DREAL=double
// RUN: %{check}
// REDEFINE: %{flags} = -O1 -march=native -DREAL=float
// RUN: %{check}
// REDEFINE: %{flags} = -O1 -DREAL=float
// RUN: %{check}
//
// On threads too. A second run starts from the sums of the first, as guesses.
// DEFINE: %{share} = clang -w %{flags} %s -lm -o %t.plain && %t.plain 250 again > %t.expected && \
// DEFINE:   sluice-cc --sluice-tile=64 -fverify-intermediate-code %{flags} %s -lm -o %t && rm -f %t.json && \
// DEFINE:   env SLUICE_DEVICE=cpu OMP_NUM_THREADS=2 %t 250 again | diff %t.expected - && \
// DEFINE:   env SLUICE_DEVICE=cpu OMP_NUM_THREADS=4 SLUICE_REPORT=%t.json %t 250 again | diff %t.expected - && \
// DEFINE:   FileCheck %s --check-prefix=SHARED < %t.json
// RUN: %{share}
// REDEFINE: %{flags} = -O1 -march=native -DREAL=double
// RUN: %{share}
//
// The sums try whole blocks, each of which ends with a test for ties.
// RUN: sluice-cc -O0 -DREAL=float -S -emit-llvm %s -o - | FileCheck %s --check-prefix=BLOCKS
// BLOCKS: define internal void @sluice.run.
// BLOCKS: @llvm.vector.reduce.and.v{{[0-9]+}}i32

#include <fenv.h>
#include <float.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <tgmath.h>

enum { CELLS = 4096, SINGLE = sizeof(REAL) == 4 };
enum {
  DIGITS = SINGLE ? FLT_MANT_DIG : DBL_MANT_DIG,
  LEAST = SINGLE ? FLT_MIN_EXP : DBL_MIN_EXP,
  MOST = SINGLE ? FLT_MAX_EXP : DBL_MAX_EXP
};
static REAL x[CELLS + 1], y[CELLS], out[CELLS];
static signed char on[CELLS];

#define SUM(name) __attribute__((noinline)) static REAL name(REAL s, int n, int m)
#define EACH                                                                   \
  for (int i = 0; i < n; i++)                                                  \
    for (int j = 0; j < m; j++)
#define C (i * m + j)

SUM(plain) {
  // SHARED-DAG: :[[#@LINE+2]]"{{.*}}"shared_sums"
  // CHECK-DAG: :[[#@LINE+1]]"{{.*}}"vector_length": {{[2-9]|1[0-9]}}
#pragma spd offload
  EACH s += x[C];
  return s;
}

SUM(contracted) {
  // CHECK-DAG: :[[#@LINE+1]]"{{.*}}"vector_length": {{[2-9]|1[0-9]}}
#pragma spd offload
  EACH s += x[C] * y[C];
  return s;
}

// Where the sign goes shows if rounding is directed.
SUM(negated) {
#pragma spd offload
  EACH s -= x[C] * y[C];
#pragma spd offload
  EACH s -= y[C] * y[C] * x[C];
  return s;
}

SUM(fused) {
#pragma spd offload
  EACH s = fma(x[C], y[C], s);
  return s;
}

SUM(conditional) {
  // CHECK-DAG: :[[#@LINE+1]]"{{.*}}"vector_length": {{[2-9]|1[0-9]}}
#pragma spd offload
  EACH {
    if (on[C] > 0)
      s = x[C] / on[C] + s;
    else if (on[C] < 0)
      s -= x[C];
  }
  return s;
}

// The sum may leave its binade and come back within one iteration.
SUM(two_steps) {
#pragma spd offload
  EACH s = s + x[C] - x[C + 1];
  return s;
}

SUM(several) {
  REAL other = -s, most = 0;
  int count = 0;
  // SHARED-DAG: :[[#@LINE+2]]"{{.*}}"shared_sums"
  // CHECK-DAG: :[[#@LINE+1]]"{{.*}}"vector_length": {{[2-9]|1[0-9]}}
#pragma spd offload
  EACH {
    out[C] = x[C] * y[C];
    s += x[C];
    other += out[C];
    most = fmax(most, fabs(y[C]));
    count += on[C];
  }
  printf("%a %a %a %d\n", isnan(other) ? 0 : other, most, isnan(out[n * m - 1]) ? 0 : out[n * m - 1], count);
  return s;
}

SUM(edges) {
#pragma spd offload
  EACH if (i > 0 && j < m - 2) s += x[i * m + (j > 0 ? j - 1 : 0)];
  return s;
}

SUM(rarely) {
#pragma spd offload
  EACH if (on[C] == 2) s += x[C] * (REAL)exp(y[C]);
  return s;
}

SUM(red_black) {
  for (int c = 0; c < CELLS; c++)
    out[c] = x[c];
#pragma spd offload
  for (int i = 0; i < n; i++)
    for (int j = 1; j < m - 1; j++)
      if ((i + j) % 2) {
        s += out[C];
        out[C] = out[C - 1] + out[C + 1];
      }
  return s;
}

// The terms are read back from what the nest stored.
SUM(updated) {
  for (int c = 0; c < CELLS; c++)
    out[c] = y[c];
  // SHARED-DAG: :[[#@LINE+1]]"{{.*}}"shared_sums"
#pragma spd offload
  EACH {
    out[C] += y[C];
    s += out[C] * x[C];
  }
  printf("%a\n", out[n * m - 1]);
  return s;
}

// The nest overwrites what its terms need.
SUM(overwritten) {
  int count = 0;
  for (int c = 0; c < CELLS; c++)
    out[c] = x[c];
  // SHARED-DAG: :[[#@LINE+1]]"{{.*}}"shared_sums"
#pragma spd offload
  EACH {
    s += out[C];
    out[C] = y[C];
    count += on[C];
  }
  printf("%a %d\n", out[n * m - 1], count);
  return s;
}

// These are no sums, and only their terms are vectors.
SUM(compensated) {
  REAL lost = 0;
  // CHECK-DAG: :[[#@LINE+1]]"{{.*}}"vector_length": {{[2-9]|1[0-9]}}
#pragma spd offload
  EACH {
    REAL term = x[C] - lost, next = s + term;
    lost = (next - s) - term;
    s = next;
  }
  return s;
}

SUM(restarted) {
#pragma spd offload
  EACH s = on[C] == 2 ? x[C] : x[C] - s;
  return s;
}

// The running value is needed at once.
SUM(prefixes) {
  // CHECK-DAG: :[[#@LINE+1]]"{{.*}}"vector_length": 1,
#pragma spd offload
  EACH out[C] = s += x[C];
  return out[n * m / 2];
}

static uint64_t seed = 1;
static int below(int end) {
  seed = seed * 6364136223846793005u + 1442695040888963407u;
  return (seed >> 33) % end;
}
static double fraction(void) { return (below(1 << 30) + below(1 << 30) * 0x1p-30) * 0x1p-30; }

// Fills the arrays, and returns the sum to start from.
static REAL fill(void) {
  const int exponents[] = {below(60) - 30, below(60) - 30, LEAST - 4 + below(2 * DIGITS), MOST - 1 - below(3)};
  const double low = ldexp(1.0, exponents[below(4)]), unit = ldexp(low, 1 - DIGITS);
  const double size = ldexp(unit, below(4) ? below(12) - 3 : below(DIGITS));
  const double bias = below(3) * 0.5;
  const int kind = below(6), period = 1 + below(200), rare = 1 + below(1500), whole = below(2);
  for (int c = 0; c < CELLS; c++) {
    double term = size * (fraction() - bias);
    if (kind == 1)
      term = size * fraction() * (c / period % 2 ? 1 : -1);
    if (kind == 2)
      term = unit * (below(9) - 4 + (below(rare) ? 0 : 0.5));
    if (kind == 3 && !below(rare))
      term = low * (below(17) - 8) / 4;
    if (kind == 4 && c % 2)
      term = -x[c - 1];
    x[c] = term;
    y[c] = whole ? 1 : 0.5 + fraction();
    on[c] = below(rare) ? below(3) - 1 : 2;
  }
  const REAL odd[] = {NAN, INFINITY, -INFINITY, -0.0, ldexp(1.0, LEAST - 3)};
  if (!below(8))
    x[below(CELLS)] = odd[below(5)];
  if (!below(30))
    return odd[below(5)];
  const double gap = size * fraction() * (1 << below(12));
  const double starts[] = {low + gap, low - gap + low, low + low * fraction(), low};
  return below(2) ? starts[below(4)] : -starts[below(4)];
}

static void flush_to_zero(int wanted) {
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~0x8040) | (wanted & 1) << 15 | (wanted & 2) << 5);
#endif
}

int main(int argc, char **argv) {
  REAL (*const sums[])(REAL, int, int) = {plain,     contracted,  negated,     fused,     conditional,
                                          two_steps, several,     edges,       rarely,    red_black,
                                          updated,   overwritten, compensated, restarted, prefixes};
  const int modes[] = {FE_TONEAREST, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (int trial = argc > 1 ? atoi(argv[1]) : 1000; trial--;) {
    const REAL start = fill();
    const int m = 1 + below(below(2) ? 70 : CELLS), n = CELLS / m;
    fesetround(modes[below(5)]);
    flush_to_zero(below(2) ? below(4) : 0);
    for (unsigned which = 0; which < sizeof sums / sizeof *sums; which++) {
      const REAL s = sums[which](start, n, m);
      printf("%d %u %a\n", trial, which, isnan(s) ? NAN : s);
      if (argc > 2 && isfinite(s)) {
        const REAL near = sums[which](nextafter(start, trial % 2 ? s : -s), n, m);
        printf("%a\n", isnan(near) ? NAN : near);
      }
    }
    fesetround(FE_TONEAREST);
    flush_to_zero(0);
  }
}
