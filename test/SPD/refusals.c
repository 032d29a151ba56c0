// What cannot be hardware is named, and runs on the host with the same result.
// RUN: clang -O2 %s -o %t.plain -lm && %t.plain > %t.expected
// RUN: sluice-cc -O2 --sluice-targets=spd %s -o %t -lm 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: sluice-cc -O2 --sluice-targets=spd -Rpass-missed=sluice -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=TABLE
// RUN: env SLUICE_DEVICE=spd SLUICE_REPORT=%t.report %t | diff %t.expected -
// RUN: FileCheck %s --check-prefix=REPORT < %t.report
#include "Inputs/hash.h"
#include <math.h>

enum { N = 5000 };
float a[N], b[N];
int order[N];

int main(int argc, char **argv) {
  for (int i = 0; i < N; i++)
    a[i] = noise(), order[i] = N - 1 - i;
#pragma spd offload
  for (int i = 1; i < N; i++)
    b[order[i]] = a[i];
  // CHECK-DAG: refusals.c:[[#@LINE-1]]:{{.*}} warning: {{.*}} write 'b' at an index{{.*}}[HardwareScatter]
  float sum = 0;
#pragma spd offload
  for (int i = 0; i < N; i++)
    a[i] = sum = 0.5f * sum + b[i];
  // CHECK-DAG: refusals.c:[[#@LINE-1]]:{{.*}} warning: {{.*}}[HardwareCarriedVariable]
#pragma spd offload
  for (int i = 0; i < 50; i++)
    for (int j = 0; j < 100; j++)
      b[j] += a[i * 100 + j];
  // CHECK-DAG: refusals.c:[[#@LINE-1]]:{{.*}} warning: {{.*}} same elements of 'b'{{.*}}[HardwareSharedElement]
  HASH(b);
#pragma spd offload
  for (int i = 0; i < N; i++)
    b[i] = expf(a[i]);
  // CHECK-DAG: refusals.c:[[#@LINE-1]]:{{.*}} warning: {{.*}} operator for 'expf' [NoHardwareOperator]
#pragma spd offload
  for (int i = 0; i < N; i++)
    a[i] = b[order[i]];
  // TABLE: may run on the host: an index may reach more of 'b' than the 1024 entries
  // REPORT: reaches 5000 entries of 'b', and its hardware holds 1024
  HASH(a), HASH(b);
}
