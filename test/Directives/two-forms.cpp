// Loops whose serial form is more than the loop without its directive. Each is
// offloaded, as any warning is an error.
// RUN: %compare -Werror -Wno-vla-cxx-extension -fopenmp -O2 -g | FileCheck %s
// CHECK-COUNT-16: offloaded depth
#include "harness.h"

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define OMP(...) PRAGMA(spd offload) PRAGMA(omp __VA_ARGS__)

struct Span {
  float *first, *last;
  float *begin() const { return first; }
  float *end() const { return last; }
};

TEST(range) {
  const Span all = {a, a + n * m};
#pragma omp parallel
  {
    OMP(for) for (float &cell : all) cell = cell * 2 + float(steps);
  }
}

TEST(range_in_a_simd_loop) {
  int sum = 1;
  OMP(simd reduction(+ : sum)) for (float cell : Span{a, a + n * m}) sum += cell > 0.5f;
  b[0] = float(sum);
}

TEST(statement_in_the_head_and_label) {
#pragma omp parallel
  {
    OMP(for) for (int i = 0; i < ({
      int half = m / 2;
      n *half;
                             });
                  i++) {
      if (a[i] > 0.5f)
        goto next;
      b[i] = a[i];
    next:;
    }
  }
}

TEST(sizes_from_inside_and_outside) {
  typedef float Outer[m];
  const int sizes[] = {n, m};
#pragma omp parallel
  {
    OMP(for) for (int i = 0; i < n; i++) {
      typedef float Inner[sizes[1] / 2];
      for (int j = 0; j < m / 2; j++)
        ((Inner *)b)[i][j] = ((Outer *)a)[i][j];
    }
  }
}

TEST(between_collapsed_loops) {
  int row, count = 0;
  OMP(parallel for collapse(2) private(row) reduction(+ : count))
  for (int i = 0; i < n; i++) {
    float sum = 0;
    row = i * m;
    for (int j = 0; j < m; j++)
      b[row + j] = sum += a[row + j];
    count++;
  }
  c[0] = float(count);
}

// Clang leaves the last value in it all the same.
TEST(private_simd_counter) {
  int i = -1;
  OMP(simd private(i)) for (i = 0; i < n; i++) b[i] = a[i];
  c[0] = float(i);
}

TEST(private_inner_simd_counter) {
  int j;
  OMP(parallel for private(j)) for (int i = 0; i < n; i++) {
    j = -1;
#pragma omp simd private(j)
    for (j = 0; j < m; j++)
      b[i * m + j] = a[i * m + j];
    c[i] = float(j);
  }
}

// No declaration that clang hands on leads to these lambdas.
template <int K> auto fill = [](int n, float *a) { OMP(parallel for) for (int i = 0; i<n; i ++) a[i] = K; };
struct Doubler {
  void (*run)(int, float *) = [](int n, float *a) { OMP(parallel for) for (int i = 0; i<n; i ++) a[i] *= 2; };
};

TEST(lambdas) {
  fill<3>(n, a);
  Doubler().run(n, b);
}

struct Counted {
  float copies = 1;
  Counted() = default;
  Counted(const Counted &other) : copies(other.copies + 1) {}
};

struct Members {
  Counted counted;
  int k = 3, i = -1, j = -1;
  float weights[2] = {2, 3};
  struct {
    float value, place;
  } last = {0, 0};

  void run(int n, const float *a, float *b, float *c) {
    OMP(parallel for linear(k : 2)) for (int at = 0; at < n; at++) b[at] = a[k], k += 2;
    OMP(simd) for (i = 0; i < n; i++) b[i] += 1;
    OMP(simd private(j)) for (j = 0; j < n; j++) b[j] *= 3;
    OMP(parallel for firstprivate(weights)) for (int at = 0; at < n; at++) b[at] *= weights[1];
    OMP(parallel for firstprivate(counted)) for (int at = 0; at < n; at++) b[at] += counted.copies;
    OMP(parallel for lastprivate(last)) for (int at = 0; at < n; at++) {
      last.value = a[at], last.place = float(at);
      b[at] += last.value;
    }
    OMP(simd) for (float &cell : Span{b, b + n}) cell += weights[0];
    c[0] = float(k), c[1] = float(i), c[2] = float(j), c[3] = last.value + last.place;
  }
};

TEST(members) { Members().run(n, a, b, c); }
