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
// expected-warning@+1 {{OpenMP's 'if' cannot}}
#pragma omp parallel for simd if (threads++)
  for (int i = 0; i < n; i++)
    a[i] = 0;

#pragma spd offload
// expected-warning@+1 {{OpenMP's 'reduction' cannot}}
#pragma omp parallel for reduction(+ : a[0 : 2])
  for (int i = 0; i < n; i++)
    a[i & 1] += a[0];

#pragma spd offload
// expected-warning@+1 {{OpenMP's 'linear' cannot}}
#pragma omp simd linear(threads : sizeof(char[n]))
  for (int i = 0; i < n; i++)
    a[i] = threads;

#pragma spd offload
// expected-warning@+1 {{OpenMP's 'schedule' cannot}}
#pragma omp for schedule(static, sizeof(char[n]) + threads++)
  for (int i = 0; i < n; i++)
    a[i] = 0;

  typedef int Row[n];
#pragma spd offload
// expected-warning@+1 {{it has a use of an outer typedef of a variable-length array [OpenMPLabel]}}
#pragma omp for
  for (int i = 0; i < ({ n / 2; }); i++)
    a[i] = *(int *)((Row *)a + 1);

#pragma spd offload
// expected-warning@+1 {{it has asm [OpenMPLabel]}}
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    __asm__("");
}
