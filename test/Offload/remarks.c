// The paper's legality tests decide what is a stream kernel, and remarks say
// what was fused and what ends a cascade.
// RUN: sluice-cc -O2 -Werror -fno-caret-diagnostics --sluice-unroll=4 -c %s -o %t.o \
// RUN:   -Rpass=sluice-offload -Rpass-missed=sluice-offload 2>&1 | FileCheck %s

void save(const float *);

void kinds(int n, float *restrict a, float *restrict b, const int *list, float *out) {
  // CHECK-DAG: :[[#@LINE+1]]:{{.*}} the stream kernel 'remarks_[[#@LINE+1]]' of rank 1, on b, a
#pragma spd offload
  for (int i = 0; i < n; i++)
    a[i] += b[i + 1];

#pragma spd offload
  for (int i = 0; i < n; i++) {
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} keeps its order: several iterations write one cell of 'a' [OutputDependence]
    a[i] = b[i];
    a[i + 1] = 0;
  }

#pragma spd offload
  for (int i = 1; i < n; i++)
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} (safe vector width 1) [CarriedDependence]
    a[i] += a[i - 1];

#pragma spd offload
  for (int i = 0; i < n; i++)
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} 'a' is written, and {{.*}}[NonConstantOffset]
    a[list[i]] = b[i];

  float sum = 0;
#pragma spd offload
  for (int i = 0; i < n; i++)
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}}[CarriedValue]
    a[i] = sum += b[i];

  float most = 0, signedMost = 0;
  int count = 0;
  // CHECK-DAG: :[[#@LINE+4]]:{{.*}} 'sum' is carried in source order
  // CHECK-DAG: :[[#@LINE+6]]:{{.*}} 'most' is reduced in parallel
  // CHECK-DAG: :[[#@LINE+8]]:{{.*}} 'signedMost' is reduced in parallel
  // CHECK-DAG: :[[#@LINE+11]]:{{.*}} 'count' is reduced in parallel
#pragma spd offload
  for (int i = 0; i < n; i++)
    sum += a[i];
#pragma spd offload
  for (int i = 0; i < n; i++)
    most = __builtin_fmaxf(most, __builtin_fabsf(a[i]));
#pragma spd offload
  for (int i = 0; i < n; i++)
    if (a[i] > signedMost)
      signedMost = a[i];
#pragma spd offload
  for (int i = 0; i < n; i++)
    if (a[i] > 0)
      count += 2;
  *out = sum + most + signedMost + count;
}

float steps(int n, int steps, float *a, float *b) {
  float norm = 0;
  // CHECK-DAG: :[[#@LINE+1]]:{{.*}} region has fused code for remarks_[[#@LINE+3]], remarks_[[#@LINE+6]]; -Rpass-missed
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      b[i] = a[i - 1] + a[i + 1];
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      a[i] = 0.5f * b[i];
    if (t % 10 == 9)
      // CHECK-DAG: :[[#@LINE+1]]:7: remark: a cascade ends here: 'save' is not visible {{.*}}[OpaqueCall]
      save(a);
    if (t % 10 == 8)
      // CHECK-DAG: :[[#@LINE+1]]:7: remark: a cascade ends here: {{.*}}[HostLoop]
      for (int i = 0; i < n; i++)
        norm += a[i];
    if (t % 10 == 7)
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} a cascade ends here: {{.*}}[Reduction]
#pragma spd offload
      for (int i = 0; i < n; i++)
        norm += b[i];
    if (t % 10 == 6)
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} a cascade ends here: {{.*}} unless an FPGA design streams it [GeneralKernel]
#pragma spd offload
      for (int i = 0; i < n; i++)
        a[(int)b[i]] = 0;
  }
  return norm;
}

void sums_behind_pointers(int n, const float *a, float *sum, float *other) {
  *sum = 0;
  // CHECK-DAG: :[[#@LINE+1]]:{{.*}} the stream kernel 'remarks_[[#@LINE+1]]'
#pragma spd offload
  for (int i = 0; i < n; i++)
    if (a[i] > 0)
      *sum += a[i];

  *other = 0;
  save(other);
  // CHECK-DAG: :[[#@LINE+1]]:{{.*}} the general kernel 'remarks_[[#@LINE+1]]'
#pragma spd offload
  for (int i = 0; i < n; i++)
    if (a[i] > 0)
      *other += a[i];
}
