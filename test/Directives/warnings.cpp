// Clang's own warnings come once, and are those of a build without Sluice.
// DEFINE: %{flags} = -Wunused -Wconversion -fopenmp -fopenacc -fsyntax-only %s
// RUN: clang %{flags} 2> %t.expected && grep -c 'warning: implicit conversion' %t.expected | grep -x 4
// RUN: sluice-c++ --sluice-directives %{flags} 2>&1 | diff %t.expected -

// A precompiled header keeps both forms of its nests.
// RUN: sluice-c++ --sluice-directives -w -fopenmp -fopenacc -O1 -x c++-header %s -o %t.pch
// RUN: echo 'void use(float *a, double *x) { run(99, a, x); }' \
// RUN:   | sluice-c++ --sluice-directives -w -fopenmp -fopenacc -O1 -include-pch %t.pch -fverify-intermediate-code \
// RUN:     -Rpass=sluice-offload -x c++ -S -emit-llvm - -o %t.ll 2>&1 | grep -c 'nest offloaded' | grep -x 4

template <typename Real> void narrow(int n, Real *a, const double *x) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    a[i] = x[i];
}

inline void run(int n, float *a, double *x) {
  narrow(n, a, x);
  float sum = 0;
  _Pragma("omp parallel for reduction(+ : sum)") for (int i = 0; i < n; i++) {
    int unused;
    sum += x[i];
  }
#pragma spd offload
  for (int i = 0; i < n; i++)
#pragma omp simd
    for (int j = 0; j < n; j++)
      a[i * n + j] = x[j];
#pragma acc kernels
  for (int i = 0; i < n; i++)
    a[i] = x[i] + sum;
}
