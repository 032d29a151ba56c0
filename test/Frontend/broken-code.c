// Reading ahead over code that does not parse ends in clang's own errors.
// RUN: not sluice-cc -fsyntax-only -fopenmp %s 2>&1 | FileCheck %s
// CHECK: error: expected '}'
// CHECK: errors generated

void unbalanced(float *a) {
#pragma unroll(
#pragma spd offload
#pragma omp parallel for private(
  for (int i = 0; i < 4; i++)
    a[i] = 0);
#pragma spd offload
#pragma omp
  for (;;)
    ;
#pragma spd offload
#pragma omp parallel for
  for (int i = 0; i < 4; i++) {
#pragma omp simd
