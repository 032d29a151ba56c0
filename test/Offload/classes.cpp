// Grids behind C++ types.
// RUN: %compare -Werror=pass-failed -O2 | FileCheck %s
// RUN: %compare -Werror=pass-failed -O0 | FileCheck %s
#include "harness.h"
#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>
#include <vector>

template <typename T> class Grid {
public:
  Grid(int rows, int cols, const T *from) : Rows(rows), Cols(cols), Cells(from, from + rows * cols) {}
  T &operator()(int i, int j) { return Cells[i * Cols + j]; }
  const T &operator()(int i, int j) const { return Cells[i * Cols + j]; }
  int rows() const { return Rows; }
  int cols() const { return Cols; }
  ~Grid() { show(Cells.data(), Cells.size() * sizeof(T)); }
  void swap(Grid &Other) { Cells.swap(Other.Cells); }

private:
  int Rows, Cols;
  std::vector<T> Cells;
};

struct Solver {
  Grid<double> u, v;
  const Grid<float> *mask;
  double rate;

  void step() {
#pragma spd offload
    for (int i = 1; i < u.rows() - 1; ++i)
      for (int j = 1; j < u.cols() - 1; ++j)
        if ((*mask)(i, j) > 0.5f)
          v(i, j) = u(i, j) + rate * (u(i - 1, j) + u(i, j + 1) - 2 * u(i, j));
    u.swap(v);
  }
};

TEST(members) {
  Grid<float> mask(n, m, a);
  Solver solver{{n, m, x}, {n, m, y}, &mask, 0.2};
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; ++t)
    solver.step();
}

TEST(lambdas_and_algorithms) {
  auto at = [&](int i, int j) { return a[std::clamp(i, 0, n - 1) * m + std::min(j, m - 1)]; };
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; ++t) {
#pragma spd offload
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < m; ++j) {
        auto mean = [&](int d) { return 0.5f * (at(i - d, j) + at(i + d, j + 1)); };
        std::array<float, 2> both{mean(1), mean(2)};
        b[i * m + j] = std::max(both[0] - both[1], 0.f) + 0.5f * std::min(c[i * m + j], a[i * m + j]);
      }
    std::swap(a, b);
  }
}

TEST(range_for_and_unique_ptr) {
  std::vector<float> u(a, a + n * m);
  auto v = std::make_unique<float[]>(n * m);
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; ++t) {
#pragma spd offload
    for (float &cell : u)
      cell *= 0.9f;
#pragma spd offload
    for (size_t k = 0; k != u.size(); ++k)
      v[k] += u[k];
  }
  show(v.get(), n * m * sizeof(float));
}

TEST(assignment_copies_back) {
  std::vector<double> u(x, x + n * m), v = u;
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; ++t) {
#pragma spd offload
    for (int i = 1; i < n - 1; ++i)
      for (int j = 1; j < m - 1; ++j)
        v[i * m + j] = 0.5 * (u[(i - 1) * m + j] + u[i * m + j + 1]);
    u = v;
  }
  show(u.data(), n * m * sizeof(double));
}

TEST(exception) {
  try {
    Grid<float> u(n, m, a), v(n, m, b);
    // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
    for (int t = 0; t < steps; ++t) {
#pragma spd offload
      for (int i = 1; i < n - 1; ++i)
        for (int j = 0; j < m; ++j)
          v(i, j) = 0.5f * (u(i - 1, j) + u(i + 1, j));
      if (t == 9)
        throw std::runtime_error("stop");
      u.swap(v);
    }
  } catch (const std::exception &error) {
    printf(" %s", error.what());
  }
}
