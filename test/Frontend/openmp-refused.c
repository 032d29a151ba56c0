// A nest whose OpenMP has no serial form is left as it was written.
// RUN: sluice-cc -fopenmp -Xclang -verify %frontend %s | FileCheck %s
// CHECK-NOT: @llvm.annotation
// CHECK: call void @__kmpc_for_static_init
// CHECK-NOT: @llvm.annotation

void refused(int *a, int n, int threads) {
#pragma spd offload
// expected-warning@+1 {{loop not offloaded: OpenMP's 'taskloop' cannot be taken over [OpenMPConstruct]}}
#pragma omp taskloop
  for (int i = 0; i < n; i++)
    a[i] = 0;

#pragma omp parallel for
#pragma spd offload
  for (int i = 0; i < n; i++)
// expected-warning@+1 {{OpenMP's 'atomic' cannot}}
#pragma omp atomic
    a[0] += i;

#pragma spd offload
// expected-warning@+1 {{OpenMP's 'num_threads' cannot}}
#pragma omp parallel for num_threads(threads++)
  for (int i = 0; i < n; i++)
    a[i] = 0;

#pragma spd offload
// expected-warning@+1 {{OpenMP's 'reduction' cannot}}
#pragma omp parallel for reduction(+ : a[0 : 2])
  for (int i = 0; i < n; i++)
    a[i & 1] += a[0];

#pragma spd offload
// expected-warning@+1 {{[OpenMPLabel]}}
#pragma omp parallel for reduction(+ : threads)
  for (int i = 0; i < n; i++) {
    static const int step = 2;
    threads += step;
  }
}
