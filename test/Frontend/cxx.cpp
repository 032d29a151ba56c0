// Pragmas work in templates, lambdas, constexpr and late-parsed functions.
// RUN: sluice-c++ -std=c++20 -Wall -Wextra -Werror %frontend %s | FileCheck %s
// RUN: sluice-c++ -std=c++20 -Wall -Wextra -Werror -fopenmp %frontend %s | FileCheck %s

constexpr int sum(int n) {
  int s = 0;
#pragma spd offload
  for (int i = 0; i < n; i++)
    s += i;
  return s;
}
static_assert(sum(4) == 6);

template <typename T> struct Grid {
  void clear() {
#pragma omp parallel for
#pragma spd offload
    for (int i = 0; i < 8; i++)
      cells[i] = 0;
  }
  T cells[8];
};

int use(Grid<float> &g) {
  int (result)([&] {
#pragma spd region
    [[likely]] for (float &cell : g.cells)
      cell = 1;
    return 0;
  }());
  g.clear();
  return sum(result);
}
// CHECK-LABEL: define {{.*}}@"_ZZ3use
// CHECK: call i32 @llvm.annotation{{.*}} i32 26)
// CHECK-LABEL: define {{.*}}@_ZN4GridIfE5clearEv(
// CHECK: call i32 @llvm.annotation{{.*}} i32 17)
// CHECK-LABEL: define {{.*}}@_Z3sumi(
// CHECK: call i32 @llvm.annotation{{.*}} i32 7)
