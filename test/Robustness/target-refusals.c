// A target that cannot take a nest or a region says why, and the compile goes on.
// RUN: sluice-cc -O1 -c %s -o %t.o -Rpass-missed=sluice-offload --sluice-targets=cuda,spd --sluice-device-math \
// RUN:   --sluice-unroll=2 --sluice-pitch=16777216 2>&1 | FileCheck %s
// CHECK-DAG: 'atanf' is not available on a GPU [NotOnGPU]
// CHECK-DAG: [LineBufferTooLarge]

// RUN: env TMPDIR=%t.absent SLUICE_SYCL_CXX=/bin/true sluice-cc -O1 -c %s -o %t.o --sluice-targets=hsa,sycl 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TMP
// TMP-DAG: not offloaded to hsa: {{.*}} [NoTemporaryFile]; set TMPDIR
// TMP-DAG: not offloaded to sycl: {{.*}} [NoTemporaryFile]; set TMPDIR

// RUN: not sluice-cc -O2 -c %s -o %t.o --sluice-targets=gpu 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OPTION --implicit-check-not=BadOption
// OPTION: 'gpu' is not a valid value for -sluice-targets [BadOption]; use {{.*}}cpu, cuda,

// Stream IR of another release, between a compile and its link.
// RUN: sluice-cc -O1 -S -emit-llvm -Xclang -disable-llvm-passes %s -o %t.ll
// RUN: opt %load -passes='default<O1>' -print-before=globalopt -print-module-scope -disable-output %t.ll 2> %t.dump
// RUN: awk '/IR Dump/ { n++; next } n == 1' %t.dump | sed 's/sluice-stream 1/sluice-stream 9/' > %t.later.ll
// RUN: opt %load -passes=sluice-offload -disable-output %t.later.ll 2>&1 | grep UnreadableStream

float atanf(float);

void smooth(int n, float a[n][n], float b[n][n]) {
#pragma spd offload
  for (int i = 2; i < n - 2; i++)
    for (int j = 0; j < n; j++)
      b[i][j] = a[i - 2][j] + a[i + 2][j];
#pragma spd offload
  for (int i = 0; i < n; i++)
    a[0][i] = atanf(a[0][i]);
}
