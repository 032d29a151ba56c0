// The vector and wavefront code of single kernels gives the bits of plain
// clang, and touches nothing beyond its arrays.
//
// RUN: clang -O2 -march=native -w %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -march=native -Werror=pass-failed -fverify-intermediate-code %s -o %t
// RUN: env SLUICE_DEVICE=cpu OMP_NUM_THREADS=3 SLUICE_REPORT=%t.json %t | diff %t.expected -
// RUN: FileCheck %s < %t.json
// RUN: %if x86_64-host %{ sluice-cc -O2 -march=native -mno-avx512f %s -o %t %}
// RUN: env SLUICE_DEVICE=cpu %t | diff %t.expected -
// RUN: clang -O2 -w %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 %if x86_64-host %{ -mno-avx %} %s -o %t && env SLUICE_DEVICE=cpu %t | diff %t.expected -
//
// RUN: sluice-cc -O0 -fno-discard-value-names -S -emit-llvm %s -o - | FileCheck %s --check-prefix=SKIP
// SKIP: call i1 @llvm.vector.reduce.or.v4i1({{.*[[:space:]]+}}br i1 %{{[0-9]+}}, label %then
//
// RUN: %if x86_64-host %{ sluice-cc -O0 -mavx2 -fno-discard-value-names -S -emit-llvm %s -o - | FileCheck %s --check-prefix=AVX %}
//
// CHECK-COUNT-31: "fallbacks":{{ ?}}0

#include "Inputs/grids.h"

// The table ends where its last entry that is used does.
static void smallTable(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *gain = ARRAY(float, 5, 2);
  unsigned char *kind = ARRAY(unsigned char, n * m, 5);
  STEPS NEST(0, n, 0, m) a AT(0, 0) = a AT(0, 0) * gain[kind AT(0, 0)] + 1;
}

// A few indices are negative, or too large for a register.
static void tableOfStructs(int n, int m, int steps) {
  double *a = ARRAY(double, n * m, 1);
  struct {
    double skipped, gain;
  } *kinds = (void *)ARRAY(double, 2 * 42, 2), *middle = kinds + 2;
  int *kind = ARRAY(int, n * m, 16);
  for (int c = 0; c < n * m; c += 97)
    kind[c] = c % 42 - 2;
  STEPS NEST(0, n, 0, m) if (a AT(0, 0) < 1) a AT(0, 0) += middle[kind AT(0, 0)].gain / 9;
}

static void everyOther(int n, int m, int steps) {
  float *a = ARRAY(float, 2 * n * m - 1, 1), *b = ARRAY(float, 7 * n * m - 6, 1);
  STEPS NEST(0, n, 0, m) {
    a[2 * (i * m + j)] += b[7 * (i * m + j)];
    b[7 * (i * m + j)] *= 0.5f;
  }
}

static void sumsAndMaxima(int n, int m, int steps) {
  int *a = ARRAY(int, n * m, 1000), sum = 0, most = 0;
  float *b = ARRAY(float, n * m, 1), ordered = 0;
  STEPS {
    NEST(0, n, 1, m) {
      sum += a AT(0, 0) ^ t;
      most = most > a AT(0, -1) ? most : a AT(0, -1);
    }
    NEST(0, n, 0, m)
      ordered += b AT(0, 0);
  }
  printf("%d %d %a\n", sum, most, ordered);
}

static void periodic(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 1);
  STEPS {
    NEST(0, n, 0, m)
      b AT(0, 0) = 0.5f * (a[(i + 1) % n * m + j] + a[i * m + (j + m - 1) % m]);
    SWAP(a, b);
  }
}

static void seidel(int n, int m, int steps) {
  double *u = ARRAY(double, n * m, 1);
  STEPS NEST(1, n - 1, 1, m - 1) u AT(0, 0) = (u AT(-1, 1) + u AT(0, -1) + u AT(0, 1) + u AT(1, -1) + u AT(0, 0)) / 5;
}

// The rows must trail each other by more than the usual skew.
static void farSeidel(int n, int m, int steps) {
  float *u = ARRAY(float, n * m, 1);
  STEPS NEST(1, n - 1, 11, m - 13) u AT(0, 0) = 0.3f * (u AT(-1, 13) + u AT(0, -1) + u AT(1, -11));
}

static void conditionalRecurrence(int n, int m, int steps) {
  float *u = ARRAY(float, n * m, 1);
  STEPS NEST(1, n, 1, m) if (u AT(-1, 0) > 0.4f) u AT(0, 0) = 0.9f * u AT(0, -1);
}

static void fourApart(int n, int m, int steps) {
  int *u = ARRAY(int, n * m, 1000);
  STEPS NEST(0, n, 5, m) u AT(0, 0) ^= u AT(0, -5) + 1;
}

// Most vectors jump over the dear side, whose table and division would trap if
// they ran on what it left out.
static void rareBranch(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *gain = ARRAY(float, 7, 2);
  int *kind = ARRAY(int, n * m, 60);
  STEPS NEST(0, n, 0, m) {
    float x = a AT(0, 0), y = x;
    int k = kind AT(0, 0);
    if (k == 3 || k == 17) {
      y = 1 / (x + 2) + 1 / (x + 3) + 1 / (x + 4) + 1 / (x + 5);
      if (x > 0.5f)
        y += gain[1000 / (k + 200) + 2 * (y > 1) - 4] + (float)(90 / k);
    }
    a AT(0, 0) = 0.75f * y + 0.125f;
  }
}

// In the interior the tests of the counter are gone from the look-ups' masks and
// indices. The lanes that do not take a branch have wild indices.
static void rareBranchAtEdge(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *gain = ARRAY(float, 4, 2);
  int *kind = ARRAY(int, n * m, 200);
  for (int c = 0; c < n * m; c++)
    kind[c] = kind[c] < 4 ? kind[c] : 2000000000;
  STEPS NEST(0, n, 0, m) {
    float x = a AT(0, 0), y = 0.5f * x;
    int k = kind AT(0, 0);
    if (j > 0 && k < 4)
      y = gain[k] / (x + 1) / (x + 2) / (x + 3);
    if (x > 0.95f)
      y += gain[j > 0 ? k & 1 : k & 3] / (x + 4) / (x + 5) / (x + 6);
    a AT(0, 0) = y;
  }
}

// The rare side has a jump of its own, though it shares a store with the other.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+6]].{{[0-9]+}}(
// AVX: fdiv <8 x float>
// AVX: phi <8 x float> [ %{{[0-9]+}}, %then{{[0-9]*}} ], [ zeroinitializer, %then
static void rareInsideCommon(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 1);
  unsigned char *kind = ARRAY(unsigned char, n * m, 40);
  STEPS NEST(0, n, 1, m) if (kind AT(0, 0)) {
    if (kind AT(0, 0) > 2)
      a AT(0, 0) = 0.5f * a AT(0, 0) + b AT(0, -1);
    else if (kind AT(0, -1) & 1)
      a AT(0, 0) = 1 / (b AT(0, 0) + 2) / (b AT(0, 0) + 3) / (a AT(0, 0) + 4) / 7;
  }
}

// Without masks for bytes, a vector holds the cells of one colour.
// AVX: shufflevector <4 x i8> %{{[0-9]+}}, <4 x i8> %{{[0-9]+}}, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
static void redBlackWithFlags(int n, int m, int steps) {
  double *p = ARRAY(double, n * m, 1);
  unsigned char *open = ARRAY(unsigned char, n * m, 30);
  STEPS for (int colour = 0; colour < 2; colour++) NEST(1, n - 1, 1, m - 1) {
    if ((i + j) % 2 != colour || !open AT(0, 0))
      continue;
    double sum = p AT(-1, 0) + p AT(1, 0) + p AT(0, -1) + (j < m / 2 ? j : p AT(0, 1));
    p AT(0, 0) = sum / (4 + (open AT(0, 1) & 1) + (open AT(1, 0) & 2));
  }
}

// Where the test alternates, no access needs a mask. It does not left of the
// middle, nor in the rows with a negative sum.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+5]].{{[0-9]+}}(
// AVX: shufflevector <4 x double> %{{[0-9]+}}, <4 x double> %{{[0-9]+}}, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
static void redBlackInPart(int n, int m, int steps) {
  double *p = ARRAY(double, n * m, 1);
  int *open = ARRAY(int, n * m, 9);
  STEPS for (int colour = 0; colour < 2; colour++) NEST(1, n - 1, 1, m - 1) {
    if ((i + j - 40) % 2 == colour && (i ^ j) % 64 < 50 && open AT(0, 0))
      p AT(0, 0) = (p AT(-1, 0) + p AT(1, 0) + p AT(0, -1) + p AT(0, 1)) / (j + 4);
  }
}

// Four channels are stored as whole pixels.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+4]].{{[0-9]+}}(
// AVX: store <32 x i32>
static void fourChannels(int n, int m, int steps) {
  unsigned char *a = ARRAY(unsigned char, 4 * n * m, 256), *b = ARRAY(unsigned char, 4 * n * m, 256);
  STEPS NEST(0, n, 0, m) {
    for (int c = 0; c < 4; c++)
      b[4 * (i * m + j) + c] = (a[4 * (i * m + j) + 3 - c] + b[4 * (i * m + j) + c] + t * c) >> 1;
  }
}

// Those of b are in another order, and the last member of c is left alone.
static void threeChannels(int n, int m, int steps) {
  struct Rgb {
    short R, G, B;
  } *a = (struct Rgb *)ARRAY(short, 3 * n * m, 999),
                             *b = (struct Rgb *)ARRAY(short, 3 * n * m, 999), *c = (struct Rgb *)ARRAY(short, 3 * n * m, 999);
  STEPS NEST(0, n, 0, m) {
    struct Rgb *x = &a AT(0, 0), *y = &b AT(0, 0), *z = &c AT(0, 0);
    short r = x->R + y->B, g = x->G - z->B, l = x->B ^ t;
    x->R = g, x->G = l, x->B = r;
    y->B = r, y->G = g, y->R = l;
    z->R = l, z->G = r;
  }
}

// Words that lie wholly in the mask move at once. The last row of b is cut
// short, and its mask with it.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+5]].{{[0-9]+}}(
// AVX: @llvm.masked.store.v8i32
static void maskedBytes(int n, int m, int steps) {
  unsigned char *on = ARRAY(unsigned char, n * m, 9), *a = ARRAY(unsigned char, n * m - 2, 256), *b = ARRAY(unsigned char, n * m - 2, 256);
  on[n * m - 1] = on[n * m - 2] = 0;
  STEPS NEST(0, n, 0, m) if (on AT(0, 0) > t % 9) b AT(0, 0) += a AT(0, 0) + t;
}

// Rows of every length up to a vector, which adjoin only if they are whole.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+6]].{{[0-9]+}}(
// AVX-DAG: store <16 x i8>
// AVX-DAG: store <8 x i8>
static void shortRows(int n, int m, int steps) {
  unsigned char *a = ARRAY(unsigned char, n * m, 256), *b = ARRAY(unsigned char, n * m, 256);
  STEPS for (int width = m; width > 0; width = width > 33 ? 33 : width - 1) {
    NEST(1, n - 1, 0, width)
      b AT(0, 0) += (a AT(-1, 0) + a AT(1, 0)) / 2;
  }
}

// A wavefront, though the stride along its rows is not the element's size.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+5]].{{[0-9]+}}(
// AVX-COUNT-6: fdiv double
// AVX: ret void
static void downColumns(int n, int m, int steps) {
  double *v = ARRAY(double, n * m, 1), *w = ARRAY(double, n * m, 1);
  STEPS NEST(0, n, 1, m) v[j * n + i] = w AT(0, 0) / (v[(j - 1) * n + i] + v[j * n + i] + 1);
}

// Five members that are treated alike are one dense row.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+5]].{{[0-9]+}}(
// AVX-NOT: insertelement <8 x float> %
// AVX: store <8 x float>
static void alikeMembers(int n, int m, int steps) {
  float *a = ARRAY(float, 5 * n * m, 1), *b = ARRAY(float, 5 * n * m, 1), *w = ARRAY(float, n, 1);
  STEPS NEST(1, n, 1, m) for (int c = 5 * (i * m + j), k = 0; k < 5; k++) b[c + k] +=
      a[c + k - 5] * w[i] - a[c + k - 5 * m];
}

// Alike, but the members do not lie in one order.
static void crossedMembers(int n, int m, int steps) {
  float *a = ARRAY(float, 2 * n * m, 1), *b = ARRAY(float, 2 * n * m, 1);
  STEPS NEST(0, n, 0, m) for (int k = 0; k < 2; k++) b[2 * (i * m + j) + k] += a[2 * (i * m + j) + 1 - k];
}

static void unlikeMembers(int n, int m, int steps) {
  float *a = ARRAY(float, 3 * n * m, 1), *b = ARRAY(float, 3 * n * m, 1);
  STEPS NEST(0, n, 0, m) for (int k = 0; k < 3; k++) b[3 * (i * m + j) + k] += a[3 * (i * m + j) + k] + (2 + k / 2);
}

// The first sum needs 16 bits, and the second 17.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+5]].{{[0-9]+}}(
// AVX-DAG: mul <32 x i16>
// AVX-DAG: mul <32 x i32>
static void byteArithmetic(int n, int m, int steps) {
  signed char *a = ARRAY(signed char, n * m, 128), *b = ARRAY(signed char, n * m, 128);
  STEPS NEST(1, n, 1, m) b AT(0, 0) =
      ((777 * a AT(0, -1) - b AT(0, 0) * t) >> 8) ^ ((999 * b AT(0, 0) - a AT(-1, 0)) >> 9);
}

// The rows that the mask leaves out cannot be read.
static void sparseColumn(int n, int m, int steps) {
  enum { Pitch = 1 << 14 };
  float *a = guarded(m * Pitch * sizeof *a), *b = ARRAY(float, m, 1);
  int *on = ARRAY(int, m, 4);
  for (int j = 0; j < m; j++)
    if (on[j])
      a[j * Pitch] = j;
    else
      mprotect(a + j * Pitch, Pitch * sizeof *a, PROT_NONE);
#pragma spd offload
  for (int j = 0; j < m; j++)
    b[j] += on[j] ? a[j * Pitch] : 1;
  // Only b is worth a hash.
  Arrays[0].Bytes = 0;
}

// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+4]].{{[0-9]+}}(
// AVX: fadd <32 x float>
static void longFilter(int n, int m, int steps) {
  float *a = ARRAY(float, n * m + 39, 1), *b = ARRAY(float, n * m, 1), *taps = ARRAY(float, 40, 1);
  STEPS NEST(0, n, 0, m - 1) {
    float sum = b AT(0, 0) / 2;
    for (int k = 0; k < 40; k++)
      sum += taps[k] * a AT(0, k);
    b AT(0, 0) = sum;
  }
}

// The middle of a long row takes a cache line at a time, and fetches ahead.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+5]].{{[0-9]+}}(
// AVX: @llvm.prefetch
// AVX: load <16 x float>
static void wideUpdate(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 1);
  STEPS NEST(1, n - 1, 1, m - 1 - t % 17) {
    float sum = a AT(0, 0);
    for (int k = 0; k < 9; k++)
      sum = sum * 0.5f + b AT(k / 3 - 1, k % 3 - 1) * (j + k);
    a AT(0, 0) = sum;
  }
}

// The colours are tested once in a row, unless a sign or a bound turns in it.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+6]].{{[0-9]+}}(
// AVX: icmp sle i64 %{{[0-9]+}}, 1073741824
// AVX: shufflevector <4 x double> %{{[0-9]+}}, <4 x double> %{{[0-9]+}}, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
static void turningColours(int n, int m, int steps) {
  double *p = ARRAY(double, n * m, 1);
  int *kind = ARRAY(int, n * m, 5);
  STEPS for (int colour = 0; colour < 2; colour++) NEST(1, n - 1, 1, m - 1) {
    if ((j - 7 * i + 99) % 2 != colour || j + 200 < t * i || j + i > 900 - t * 29)
      continue;
    if (kind AT(0, 0) == 1)
      p AT(0, 0) = (p AT(-1, 0) + p AT(0, 1)) / 2;
    else if (kind AT(0, 0))
      p AT(0, 0) = (p AT(1, 0) + p AT(0, -1) + 1) / 3;
  }
}

// Moves between large structs use no vectors.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+7]].{{[0-9]+}}(
// AVX-NOT: x float>
// AVX: ret void
static void movedMembers(int n, int m, int steps) {
  struct {
    float F[5];
  } *a = (void *)ARRAY(float, 5 * n * m, 1), *b = (void *)ARRAY(float, 5 * n * m, 1);
  STEPS NEST(0, n, 0, m - 1) {
    b AT(0, 0).F[0] = a AT(0, 1).F[4];
    b AT(0, 0).F[3] = a AT(0, 0).F[1];
  }
}

// A sum that neighbouring columns share is shuffled. The last two only look alike.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+5]].{{[0-9]+}}(
// AVX: shufflevector <8 x double> {{.*}} <i32 0, i32 1, i32 2, i32 8, i32 9, i32 10, i32 11, i32 12>
#define DOWN(J) (b AT(-1, J) + b AT(0, J) * 3 + b AT(1, J))
static void twins(int n, int m, int steps) {
  double *a = ARRAY(double, n * m, 1), *b = ARRAY(double, n * m, 1);
  STEPS NEST(1, n - 1, 1, m - 2) {
    double left = b AT(0, 0) + j + b AT(1, 0) + b AT(-1, 0), right = b AT(0, 1) + j + b AT(1, 1) + b AT(-1, 1);
    a AT(0, 0) = a AT(0, 0) / 2 + DOWN(-1) * DOWN(0) - DOWN(2) + left / right;
  }
}

// Only the middle sum needs more than 16 bits.
#define TALL(J) (b AT(-1, J) + b AT(0, J) + b AT(1, J))
static void twinsOfTwoWidths(int n, int m, int steps) {
  uint16_t *a = ARRAY(uint16_t, n * m, 9), *b = ARRAY(uint16_t, n * m, 65536);
  STEPS NEST(1, n - 1, 1, m - 1) a AT(0, 0) = (TALL(-1) ^ TALL(1)) + (TALL(0) >> 3);
}

// Members move one by one in the middle, where the taps of the edge are dead.
static void movedButForTheEdge(int n, int m, int steps) {
  struct Cell {
    float F[5];
  } *a = (struct Cell *)ARRAY(float, 5 * n * m, 1), *b = (struct Cell *)ARRAY(float, 5 * n * m, 1);
  float *c = ARRAY(float, n * m, 1);
  STEPS NEST(0, n, 1, m - 1) {
    float edge = c AT(0, -1) + c AT(0, 0) + c AT(0, 1);
    b AT(0, 0).F[0] = i < 1 ? edge : a AT(0, 0).F[4];
    b AT(0, 0).F[3] = a AT(0, 0).F[1];
  }
}

// Entries of eight bytes come by permutes too, in pairs of vectors. A few indices lie beyond them.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+7]].{{[0-9]+}}(
// AVX: @llvm.x86.avx2.permps
// AVX: fmul <8 x double>
static void wideEntries(int n, int m, int steps) {
  double *a = ARRAY(double, n * m, 1), *b = ARRAY(double, n * m, 1), *gain = ARRAY(double, 12, 2) + 1;
  signed char *kind = ARRAY(signed char, n * m, 8);
  kind[n * m / 2] = -1, kind[n * m / 3] = 8, kind[n * m - 1] = 10;
  STEPS NEST(0, n, 0, m) {
    a AT(0, 0) = a AT(0, 0) * gain[kind AT(0, 0)] + b AT(0, 0);
    b AT(0, 0) = b AT(0, 0) / 2 - gain[kind AT(0, 0)];
  }
}

// The taps between those that are 16 bytes apart are shuffles.
// AVX: define {{.*}} @sluice.run.kernels_[[#@LINE+5]].{{[0-9]+}}(
// AVX: shufflevector <8 x i32> %{{[0-9]+}}, <8 x i32> %{{[0-9]+}}, <8 x i32> <i32 1, i32 2, i32 3, i32 8, i32 5, i32 6, i32 7, i32 12>
static void tapsBetween(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 1);
  double *c = ARRAY(double, n * m, 1), *d = ARRAY(double, n * m, 1);
  STEPS NEST(0, n, 4, m - 5) b AT(0, 0) -=
      a AT(0, -3) + a AT(0, 5) - a AT(0, -4) + a AT(0, 0) - a AT(0, 2) + a AT(0, -1) - a AT(0, 4);
  STEPS NEST(0, n, 2, m - 3) d AT(0, 0) +=
      c AT(0, 3) - c AT(0, -1) + c AT(0, -2) - c AT(0, 0) + c AT(0, 2) - c AT(0, 1);
}

// A small 3-D stencil stores a pair of vectors late, also in place.
static void lateStore(int n, int m, int steps) {
  float *a = ARRAY(float, 3 * n * m, 1), *b = ARRAY(float, 3 * n * m, 1);
#define PLANES _Pragma("spd offload") for (int p = 0; p < 2; p++) for (int i = 1; i < n; i++) for (int j = 1; j < m - 1; j++)
  STEPS {
    PLANES b AT(p * n, 0) = (a AT(p * n, -1) + a AT(p * n + n, 0) + a AT(p * n - 1, 1)) / 3;
    PLANES a AT(p * n, 0) -= (b AT(p * n + n, 1) - b AT(p * n - 1, 0)) / 8;
  }
}

int main(void) {
  RUN(smallTable);
  RUN(tableOfStructs);
  RUN(everyOther);
  RUN(sumsAndMaxima);
  RUN(periodic);
  RUN(seidel);
  RUN(farSeidel);
  RUN(conditionalRecurrence);
  RUN(fourApart);
  RUN(rareBranch);
  RUN(rareBranchAtEdge);
  RUN(rareInsideCommon);
  RUN(redBlackWithFlags);
  RUN(redBlackInPart);
  RUN(fourChannels);
  RUN(threeChannels);
  RUN(maskedBytes);
  RUN(shortRows);
  RUN(downColumns);
  RUN(alikeMembers);
  RUN(crossedMembers);
  RUN(unlikeMembers);
  RUN(byteArithmetic);
  RUN(sparseColumn);
  RUN(longFilter);
  RUN(wideUpdate);
  RUN(turningColours);
  RUN(movedMembers);
  RUN(twins);
  RUN(twinsOfTwoWidths);
  RUN(movedButForTheEdge);
  RUN(wideEntries);
  RUN(tapsBetween);
  RUN(lateStore);
}
