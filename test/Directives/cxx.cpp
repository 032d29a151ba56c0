// Directives in templates and lambdas, and teams with exceptions about.
// RUN: %compare --sluice-directives -Werror -Wno-vla-cxx-extension -Wno-pass-failed -fopenmp -O2 -g | FileCheck %s
#include "harness.h"
#include <algorithm>
#include <omp.h>
#include <string>
#include <vector>

template <typename Body> static void shareRows(int n, int m, Body body) {
#pragma omp for collapse(2)
  for (int i = 1; i < n - 1; i++)
    for (int j = 0; j < m; j++)
      body(i, j);
}

static int describe(const std::string &text) { return int(text.size()) + omp_get_num_threads(); }

TEST(team) {
  std::vector<float> u(a, a + n * m), v(u);
  int length = 0;
#pragma omp parallel
  {
    // CHECK: :[[#@LINE+1]] offloaded depth 4
    for (int t = 0; t < steps; t++) {
      const float weight = std::min(0.5f, 1.0f / float(t + 1));
      shareRows(n, m, [&](int i, int j) { v[i * m + j] = weight * (u[(i - 1) * m + j] + u[(i + 1) * m + j]); });
#pragma omp single
      u.swap(v);
    }
#pragma omp master
    length = describe(std::to_string(n) + " rows, which is too long for a short string");
  }
  std::copy(u.begin(), u.end(), a);
  printf(" %d", length);
}

template <typename Real> struct Grid {
  int n, m;
  Real *from, *to;

  void step() {
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 0; j < m; j++)
        to[i * m + j] = Real(0.5) * (from[(i - 1) * m + j] + from[(i + 1) * m + j]);
    std::swap(from, to);
  }
};

TEST(members) {
  Grid<double> grid{n, m, x, y};
  auto run = [&] {
    // CHECK: :[[#@LINE+1]] offloaded depth 4
    for (int t = 0; t < steps; t++)
      grid.step();
  };
  run();
}

template <int N> static float twice() { return 2 * N; }

struct Scaler {
  float old = 5;

  void run(int n, float *a) {
#pragma omp parallel for private(old)
    for (int i = 0; i < n; i++)
      a[i] = 2 * (this->old = 1);
  }
};

TEST(copies) {
  const int taps = 2;
  constexpr float h = 0.5f;
  // CHECK: :[[#@LINE+1]] offloaded
#pragma omp parallel for firstprivate(taps)
  for (int i = 0; i < n; i++)
    a[i] *= twice<taps>();
#pragma omp parallel for firstprivate(h)
  for (int i = 0; i < n; i++) {
    constexpr float area = h * h;
    b[i] *= area;
  }
  Scaler scaler;
  scaler.run(n, c);
  printf(" %g", scaler.old);
}

struct Weight {
  float value = 3;
  Weight() = default;
  Weight(Weight &) = default;
};

struct Shifter {
  int shift : 4;

  void run(int n, float *a) {
#pragma omp parallel for firstprivate(shift)
    for (int i = 0; i < n; i++)
      a[i] += float(shift);
  }
};

TEST(copies_of_other_types) {
  float taps[steps + 1];
  for (int t = 0; t <= steps; t++)
    taps[t] = float(t);
#pragma omp parallel for firstprivate(taps)
  for (int i = 0; i < n; i++)
    a[i] = taps[steps] = float(i);
  printf(" %g", taps[steps]);

  typedef float Row[m + 1];
  Row *rows = (Row *)b;
  Weight weight;
  // CHECK: :[[#@LINE+1]] offloaded
#pragma omp parallel for firstprivate(rows, weight)
  for (int i = 0; i < n / 2; i++)
    for (int j = 0; j < m; j++)
      rows[i][j] *= weight.value;
  Shifter{-3}.run(n, c);
}

struct Statistics {
  float weight = 2, last = 0, most = 1, scratch = 7;
  int count = 5, i = -1;

  void gather(int n, int m, float *a) {
    // CHECK: :[[#@LINE+1]] offloaded
#pragma omp parallel for firstprivate(weight) lastprivate(last) private(scratch) reduction(+ : count)
    for (i = 0; i < n; i++) {
      scratch = weight * a[i];
      last = scratch;
      this->count += scratch > 1;
    }
#pragma omp parallel
#pragma omp for reduction(max : most)
    for (int i = 0; i < n; i++)
#pragma omp simd reduction(max : most)
      for (int j = 0; j < m; j++)
        most = fmaxf(most, 3 * a[i * m + j]);
  }
};

TEST(members_in_clauses) {
  Statistics all;
  all.gather(n, m, a);
  printf(" %a %a %a %d %d", all.last, all.most, all.scratch, all.count, all.i);
}

TEST(captures) {
  int i = -1, above = 0;
  float scale = 3;
  auto run = [&, scale](auto *cells) {
#pragma omp parallel for firstprivate(m) reduction(+ : above)
    for (i = 0; i < n; i++)
#pragma omp simd
      for (int j = 0; j < m; j++) {
        auto scaled = [&] { return scale * cells[i * m + j]; };
        cells[i * m + j] = scaled();
        above += id[i * m + j];
      }
  };
  // CHECK: :[[#@LINE+1]] offloaded
  for (int t = 0; t < steps; t++)
    run(a), run(x);
  printf(" %d %d", i, above);
}

TEST(bounds) {
  int first = n / 2;
#pragma omp parallel for private(first)
  for (int i = first; i < n; i++) {
    first = 2 * i;
    a[i] = float(first);
  }
#pragma omp parallel for reduction(max : first)
  for (int i = first; i < n; i++)
    first = std::max(first, int(id[i]));
  printf(" %d", first);
}
