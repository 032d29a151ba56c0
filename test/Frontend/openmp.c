// The serial form of a nest leaves what the OpenMP loop leaves. It is the one
// that runs when no pass does, and the one that is offloaded.
// RUN: clang -w -fopenmp %s -o %t.plain && env OMP_NUM_THREADS=1 %t.plain > %t.expected
// RUN: sluice-cc -Werror -fopenmp -Xclang -disable-llvm-passes %s -o %t && %t | diff - %t.expected
// RUN: sluice-c++ -Werror -fopenmp -Xclang -disable-llvm-passes -x c++ %s -o %t && %t | diff - %t.expected
// RUN: sluice-cc -Werror -fopenmp -O2 %s -o %t && %offloaded %t.expected %t
// RUN: sluice-cc -fopenmp %frontend %s | FileCheck %s

// Without -fopenmp, or with only its simd part, what clang ignores has no effect.
// RUN: clang -w -fopenmp-simd %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -Werror -fopenmp-simd -Xclang -disable-llvm-passes %s -o %t && %t | diff - %t.expected
// RUN: sluice-cc %frontend %s | FileCheck %s --check-prefix=OFF
// OFF: c"spd.offload\00"
// OFF-NOT: c"spd.offload

#include <stdio.h>

// CHECK-DAG: [[TWICE:@.str[.0-9]*]] = {{.*}} c"spd.offload openmp\00"
// CHECK-DAG: [[SUM:@.str[.0-9]*]] = {{.*}} c"spd.offload reassociate openmp\00"
// CHECK-DAG: [[SERIAL:@.str[.0-9]*]] = {{.*}} c"spd.offload\00"
// CHECK-DAG: [[INNER:@.str[.0-9]*]] = {{.*}} c"spd.inner openmp\00"

int a[4][4];

// CHECK-LABEL: define {{.*}} @privates(
// CHECK: @llvm.annotation{{.*}} ptr [[TWICE]],
// CHECK: if.then:
// CHECK: call {{.*}} @__kmpc_fork_call
// CHECK: if.else:
// CHECK-NOT: __kmpc
// CHECK: ret void
void privates(void) {
  int i = -1, j = -2, x = -3, last = -4, first = 5, table[2] = {6, 7};
#pragma omp parallel for private(x), firstprivate(first, table) lastprivate(last) \
    collapse(2) schedule(static)
#pragma spd offload
  for (i = 0; i < 4; i++)
    for (j = 0; j < 4; j++) {
      x = first++ + table[1]++;
      last = a[i][j] = x;
    }
  printf("%d %d %d %d %d %d %d\n", i, j, x, last, first, table[1], a[3][3]);
}

// CHECK-LABEL: define {{.*}} @simd_keeps_counter(
// CHECK: @llvm.annotation{{.*}} ptr [[SUM]],
void simd_keeps_counter(void) {
  int i = -1, k = 0, sum = 1;
#pragma spd offload
#pragma omp parallel for simd reduction(+ : sum) linear(k : 2)
  for (i = 0; i < 4; i++) {
    sum += a[0][i] + k;
    k += 2;
  }
  printf("%d %d %d\n", i, k, sum);
}

// Only the inner sum may be reordered, so the marker does not allow it.
// CHECK-LABEL: define {{.*}} @inner_directives(
// CHECK: @llvm.annotation{{.*}} ptr [[SERIAL]],
// CHECK: @llvm.annotation{{.*}} ptr [[INNER]],
void inner_directives(void) {
  int j = -1, x = -2, sum = 0;
#pragma spd offload
  for (int i = 0; i < 4; i++)
    if (i & 1)
#pragma omp parallel
#pragma omp for private(x) reduction(+ : sum)
      for (j = 0; j < 4; j++)
        sum += x = a[i][j];
    else
      a[i][0]++;
  printf("%d %d %d %d\n", j, x, sum, a[2][0]);
}

// Clang can generate a label only once in a function.
// CHECK-LABEL: define {{.*}} @labels_and_statics(
// CHECK: @llvm.annotation{{.*}} ptr [[TWICE]],
// CHECK: call void @__captured_stmt
// CHECK: @llvm.annotation{{.*}} ptr [[TWICE]],
void labels_and_statics(void) {
  int i = -1;
#pragma spd offload
#pragma omp simd
  for (i = 0; i < 4; i++) {
    if (i == 2)
      goto next;
    a[1][i] = 0;
  next:;
  }
#pragma omp parallel for
#pragma spd offload
  for (i = 0; i < 4; i++) {
    static int calls;
    if (i == 1)
      goto last;
    a[1][i] += ++calls;
  last:;
  }
  printf("%d %d %d\n", i, a[1][2], a[1][3]);
}

int row = -1, column = -2, scratch = -3, scale = 3;

void globals(void) {
#pragma spd offload
#pragma omp parallel for collapse(2) private(scratch) firstprivate(scale)
  for (row = 0; row < 4; row++)
    for (column = 0; column < 4; column++) {
      scratch = row * scale;
      a[row][column] = scratch + column;
    }
#pragma spd offload
#pragma omp simd
  for (column = 0; column < 4; column++)
    a[0][column]++;
  printf("%d %d %d %d\n", row, column, scratch, a[3][2]);
}

int main(void) {
  privates();
  simd_keeps_counter();
  inner_directives();
  labels_and_statics();
  globals();
}
