// A coefficient's port has its subscripts.
// RUN: rm -rf %t && sluice-cc -O2 --sluice-targets=spd --sluice-vector-length=1 --sluice-emit-dir=%t -c %s -o %t.o
// RUN: cat %t/*_kernel0.spd | grep -o 'mScalar([a-z_0-9]*)' | sort | FileCheck %s
// CHECK:      mScalar(gain)
// CHECK-NEXT: mScalar(k_0_0)
// CHECK-NEXT: mScalar(k_0_1)
// CHECK-NEXT: mScalar(k_2_0)
// CHECK-NEXT: mScalar(table_0_0)
// CHECK-NEXT: mScalar(table_1_2)
// CHECK-NEXT: mScalar(w_0)
// CHECK-NEXT: mScalar(w_3)
float table[2][4];

void filter(int n, float *out, const float *in, float k[3][3], const float *w, const float *gain) {
#pragma spd offload
  for (int i = 0; i < n; i++)
    out[i] = (k[0][0] * in[i] + k[0][1] * in[i + 1] + k[2][0] * in[i + 2] + table[0][0] * in[i + 3] +
              table[1][2] * in[i + 4] + w[0] * in[i + 5] + w[3] * in[i + 6]) *
             *gain;
}
