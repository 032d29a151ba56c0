// Clang runs OpenACC's loops as they are written, with and without -fopenacc.
// RUN: %compare --sluice-directives -Werror -O2 | FileCheck %s
// RUN: %compare --sluice-directives -Werror -O1 -fopenacc -fopenmp -Wno-openacc | FileCheck %s

// Nothing happens without the option, and the text stays as it was under -E.
// RUN: sluice-cc -I%S/../Offload/Inputs %frontend %s | not grep llvm.annotation
// RUN: sluice-cc -I%S/../Offload/Inputs --sluice-directives -E %s -o %t.i && grep 'pragma acc kernels' %t.i
// RUN: sluice-cc --sluice-directives -Wsource-uses-openacc -Rpass=sluice -S -emit-llvm %t.i -o %t.ll 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PREPROCESSED
// PREPROCESSED: warning: unexpected '#pragma acc ...'
// PREPROCESSED: nest offloaded
#include "harness.h"

#define MEAN(from) (0.5f * ((from)[(i - 1) * m + j] + (from)[(i + 1) * m + j]))

TEST(parallel) {
  float sum = 0;
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma acc data copy(a[0 : n * m]) create(b[0 : n * m])
  {
    for (int t = 0; t < steps; t++) {
#pragma acc parallel loop gang present(a, b)
      for (int i = 1; i < n - 1; i++)
#pragma acc loop vector
        for (int j = 0; j < m; j++)
          b[i * m + j] = MEAN(a);
#pragma acc parallel async(1)
      {
#pragma acc loop collapse(2)
        for (int i = 1; i < n - 1; i++)
          for (int j = 0; j < m; j++)
            a[i * m + j] = MEAN(b);
      }
#pragma acc wait
    }
#pragma acc update self(a[0 : n * m])
    // This build would not reorder the sum.
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < n * m; i++)
      sum += a[i];
  }
  printf(" %a", sum);
}

TEST(kernels) {
#pragma acc kernels copy(a[0 : n * m])
  {
    // CHECK: :[[#@LINE+1]] offloaded depth 4
    for (int t = 0; t < steps; t++) {
#pragma acc loop independent tile(4, 4)
      for (int i = 1; i < n - 1; i++)
        for (int j = 0; j < m; j++)
          b[i * m + j] = MEAN(a);
      if (n > 2)
#pragma nounroll
        for (int i = 1; i < n - 1; i++)
#pragma acc loop vector
          for (int j = 0; j < m; j++)
            a[i * m + j] = MEAN(b);
    }
  }
}

TEST(two_models) {
  // CHECK: :[[#@LINE+1]] offloaded depth 4
  for (int t = 0; t < steps; t++) {
#pragma acc kernels
    for (int i = 1; i < n - 1; i++)
      for (int j = 0; j < m; j++)
        b[i * m + j] = MEAN(a);
#if !_OPENACC
#pragma acc kernels loop
#endif
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 0; j < m; j++)
        a[i * m + j] = MEAN(b);
  }
}

#pragma acc routine vector
static void halve(int m, float *row) {
#pragma acc loop vector
  for (int j = 0; j < m; j++)
    row[j] /= 2;
}

// Neither a refused nest nor the rows in it are launched.
// CHECK-NOT: {{offloaded|refused|partly}}
TEST(refused) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    printf(".");
#pragma acc loop
    for (int j = 0; j < m; j++)
      a[i * m + j] = 0;
    halve(m, b + i * m);
  }
}
