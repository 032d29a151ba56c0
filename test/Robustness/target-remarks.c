// A target that takes a nest, but cannot make the most of it, says why in a remark.
// RUN: sluice-cc -O1 -Werror -c %s -o %t.o -Rpass-missed=sluice --sluice-targets=cpu,cuda,spd \
// RUN:   --sluice-pitch=64,32 2>&1 | FileCheck %s

void far_taps(int n, int steps, double a[n][n][n], double b[n][n][n]) {
  // CHECK-DAG: .c:[[#@LINE+3]]:{{.*}} for cpu: {{.*}} a 3-D grid {{.*}} [NoCpuCascade]
  // CHECK-DAG: .c:[[#@LINE+2]]:{{.*}} for cuda: {{.*}} [CascadeGainsNothing]
  // CHECK-DAG: .c:[[#@LINE+1]]:{{.*}} do not fit artix7-35t [TooLargeForFPGA]
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int k = 8; k < n - 8; k++)
      for (int i = 8; i < n - 8; i++)
        for (int j = 8; j < n - 8; j++)
          b[k][i][j] = a[k - 8][i - 8][j - 8] + a[k + 8][i + 8][j + 8];
    double (*old)[n][n] = a;
    a = b;
    b = old;
  }
}

void look_up(int n, float *out, const float *table, const int *index) {
  // CHECK-DAG: .c:[[#@LINE+1]]:{{.*}} more of 'table' {{.*}} [TableMayNotFit]
#pragma spd offload
  for (int i = 0; i < n; i++)
    out[i] = table[index[i]];
}
