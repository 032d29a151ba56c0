// Independent nests of a region work at the same time: the second adds no latency.
// RUN: rm -rf %t && sluice-cc -O2 --sluice-targets=spd --sluice-vector-length=1 --sluice-emit-dir=%t -c %s -o %t.o
// RUN: for line in 14 16; do sluice-spd verilog %t/side_by_side_$line.spd -o %t/verilog --length=1; done | FileCheck %s
// CHECK:     latency: [[#CYCLES:]] cycles
// CHECK:     elements of a_0
// CHECK:     elements of c_0
// CHECK:     latency: [[#CYCLES]] cycles
// CHECK-NOT: elements of c_0

enum { N = 200 };
float a[N][N], b[N][N], c[N][N], d[N][N];

void both(void) {
#pragma spd region
  {
#pragma spd offload
    for (int i = 0; i < N - 1; i++)
      for (int j = 0; j < N; j++)
        b[i][j] = a[i][j] + a[i + 1][j];
#pragma spd offload
    for (int i = 0; i < N - 1; i++)
      for (int j = 0; j < N; j++)
        d[i][j] = c[i][j] - c[i + 1][j];
  }
}
