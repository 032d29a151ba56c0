// What is the same along a row costs no masks, an index that creeps along it no gather, and a row may run backwards.
//
// RUN: clang -w -O2 -march=native %s -lm -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -Werror=pass-failed -fverify-intermediate-code -O2 -march=native %s -lm -o %t
// RUN: env SLUICE_OFFLOAD=mandatory %offloaded %t.expected %t
// RUN: %if x86_64-host %{ sluice-cc -Werror=pass-failed -fverify-intermediate-code -O2 -march=native -mno-avx512f %s -lm -o %t %}
// RUN: env SLUICE_DEVICE=cpu %t | diff %t.expected -
// RUN: %if x86_64-host %{ sluice-cc -fverify-intermediate-code -O1 -march=x86-64-v4 -c %s -o %t.o %}
// RUN: %if x86_64-host %{ sluice-cc -O0 -mavx2 -S -emit-llvm %s -o - | FileCheck %s %}

#include "Inputs/grids.h"
#include <errno.h>
#include <math.h>

// CHECK: define {{.*}} @sluice.run.rows_[[#@LINE+8]].{{[0-9]+}}(
// CHECK-NOT: @llvm.masked
// CHECK: store <8 x float>
// CHECK-NOT: @llvm.masked
// CHECK: ret void
static void inSomeRows(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 1);
  int *on = ARRAY(int, n, 3);
  STEPS NEST(0, n, 1, m) {
    if (t % 3 && on[i])
      b AT(0, 0) += a AT(0, -1) * a AT(0, 0);
  }
}

// Only the first test holds for both stores, and the last rows of `a` do not exist.
static void partlyGuarded(int n, int m, int steps) {
  double *a = ARRAY(double, n / 2 * m, 1), *b = ARRAY(double, n * m, 1), *c = ARRAY(double, n * m, 1);
  STEPS NEST(0, n, 0, m) {
    if (2 * i + 1 >= n)
      continue;
    if (t % 2 && a AT(0, 0) > 0.5)
      b AT(0, 0) += a AT(0, 0);
    c AT(0, 0) -= b AT(0, 0);
  }
}

// CHECK: define {{.*}} @sluice.run.rows_[[#@LINE+7]].{{[0-9]+}}(
// CHECK-NOT: {{^define}}
// CHECK: @llvm.umin.i64
static void triangles(int n, int m, int steps) {
  double *a = ARRAY(double, m * n, 1), *c = ARRAY(double, m * m, 1);
  const int width = 1 + m / 4;

#pragma spd offload
  for (int i = 0; i < m; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j <= i; j++)
        c[i * m + j] += a[i * n + k] * a[j * n + k];
  NEST(0, m, i + 1, m)
    c AT(0, 0) = a[i] - a[j];
  NEST(0, m, (i > width ? i - width : 0), (i + width < m ? i + width : m))
    c AT(0, 0) *= a[j];
}

// The sign of the value changes where it wraps.
static void wrappingLimit(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1);
  STEPS {
    const uint64_t origin = (t % 2 ? 0 : INT64_MAX) - m / 2 + t;
#pragma spd offload
    for (uint64_t i = 0; i < n; i++)
      for (uint64_t j = 0; j < m; j++)
        if ((int64_t)(origin + i + j) < 0 && (int64_t)(j * -1ul + (3 * i - origin)) < 0)
          a AT(0, 0) += 1;
  }
}

// The call comes before the test.
static void errnoInEveryRow(int n, int m, int steps) {
  double *a = ARRAY(double, n * m, 1), *b = ARRAY(double, n * m, 1);
  a[m] = -1;
  errno = 0;
  STEPS NEST(0, n, 0, m) {
    const double root = log(a AT(0, 0));
    if (i % 2 == 0)
      b AT(0, 0) += root;
  }
  printf("%d\n", errno);
}

// CHECK: define {{.*}} @sluice.run.rows_[[#@LINE+7]].{{[0-9]+}}(
// CHECK: call double @cos(
// CHECK-NOT: {{fdiv <|extractelement <4 x double>|^define}}
// CHECK: store <4 x double>
static void byLatitude(int n, int m, int steps) {
  double *a = ARRAY(double, n * m, 1), *latitude = ARRAY(double, n, 1);
  int *counts = ARRAY(int, n, 3);
  STEPS NEST(0, n, 0, m) a AT(0, 0) =
      a AT(0, 0) * cos(latitude[i]) + (counts[i] ? 1 / latitude[i] + t / counts[i] : sin(i));
}

// CHECK: define {{.*}} @sluice.run.rows_[[#@LINE+5]].{{[0-9]+}}(
// CHECK: icmp eq <8 x i32> {{.*}}, <i32 0, i32 1, i32 2,
static void rowsByTable(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 1);
  int *rows = ARRAY(int, n, n);
  STEPS NEST(0, n, 0, m) b AT(0, 0) += a[rows[i] * m + j];
}

// The column wraps round in the middle of a vector, and some lanes have no row.
static void brokenRows(int n, int m, int steps) {
  float *a = ARRAY(float, n * 256, 1), *b = ARRAY(float, n * m, 1), *c = ARRAY(float, n * m, 1);
  const float *wet = ARRAY(float, n * m, 1);
  int *rows = ARRAY(int, n, n);
  STEPS NEST(0, n, 0, m) {
    b AT(0, 0) += a[rows[i] * 256 + (unsigned char)(j + 37 * i)];
    if (j < 256 && wet AT(0, 0) > 0.05f)
      c AT(0, 0) += a[rows[i] * 256 + j];
  }
}

// CHECK: define {{.*}} @sluice.run.rows_[[#@LINE+5]].{{[0-9]+}}(
// CHECK: @llvm.x86.avx2.permps
static void zoomed(int n, int m, int steps) {
  const int columns = (m + 2) / 3;
  float *a = ARRAY(float, (n + 2) / 3 * columns, 1), *b = ARRAY(float, n * m, 1);
  STEPS NEST(0, n, 0, m) {
    const float *at = &a[i / 3 * columns + j / 3];
    b AT(0, 0) += j / 3 + 1 < columns ? at[0] - at[1] : at[0];
  }
}

// From a third of the samples to three times as many, and then backwards.
static void resampled(int n, int m, int steps) {
  double *a = ARRAY(double, 3 * m, 1), *b = ARRAY(double, n * m, 1);
  float *c = ARRAY(float, 3 * m, 1);
  STEPS NEST(0, n, 0, m) {
    const long k = (long)(j * (1 + t % 9) / 3.0f);
    b AT(0, 0) += a[k] * c[k] + c[3 * m - 1 - k];
  }
}

// CHECK: define {{.*}} @sluice.run.rows_[[#@LINE+7]].{{[0-9]+}}(
// CHECK-DAG: load <32 x i8>
// CHECK-DAG: store <32 x i8>
static void backwards(int n, int m, int steps) {
  unsigned char *a = ARRAY(unsigned char, n * m, 256), *b = ARRAY(unsigned char, n * m, 256);
  unsigned char *c = ARRAY(unsigned char, m, 256);
  STEPS {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = m - 1; j > 0; j--)
        b AT(0, 0) += (a AT(0, -1) ^ j) + a AT(0, 0) * c[m - 1 - j];
  }
}

int main(void) {
  RUN(inSomeRows);
  RUN(partlyGuarded);
  RUN(triangles);
  RUN(wrappingLimit);
  RUN(errnoInEveryRow);
  RUN(byLatitude);
  RUN(rowsByTable);
  RUN(brokenRows);
  RUN(zoomed);
  RUN(resampled);
  RUN(backwards);
}
