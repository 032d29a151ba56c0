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
// expected-warning@+1 {{OpenMP's 'collapse' cannot}}
#pragma omp parallel for collapse(2)
  for (int i = 0; i < n; i++) {
    a[i]++;
    for (int j = 0; j < n; j++)
      a[n + i * n + j] = 0;
  }

#pragma spd offload
// expected-warning@+1 {{it has an array whose size may vary [OpenMPLabel]}}
#pragma omp for
  for (int i = 0; i < n; i++) {
    int row[i + 1];
    a[i] = row[i] = i;
  }

#pragma spd offload
// expected-warning@+1 {{it has a statement expression in its head [OpenMPLabel]}}
#pragma omp for
  for (int i = 0; i < ({ int half = n / 2; half; }); i++)
    a[i] = 0;

#pragma spd offload
// expected-warning@+1 {{it has asm [OpenMPLabel]}}
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    __asm__("");
}
