// Before a link, loops over structs are kept scalar, unless no layout would vectorise the deepest ones.
// RUN: sluice-cc -O3 --target=x86_64-linux-gnu -march=x86-64-v3 -flto -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --implicit-check-not=disable_nonforced --implicit-check-not=noimplicitfloat
struct body {
  double x, y, mass;
};

// CHECK-LABEL: @scale(
// CHECK-NOT: x double>
void scale(struct body *b, int n) {
  for (int i = 0; i < n; i++)
    b[i].x *= b[i].mass, b[i].y *= b[i].mass;
}

// The sums share a vector, but each stays in order.
// CHECK-LABEL: @centre(
// CHECK: load <2 x double>
void centre(const struct body *b, int n, double *restrict at) {
  double x = 0, y = 0;
  for (int i = 0; i < n; i++)
    x += b[i].x * b[i].mass, y += b[i].y * b[i].mass;
  at[0] = x, at[1] = y;
}

// A held loop is small, but is not copied for that: neither by unrolling the loop around it, nor by the link's inliner.
// CHECK: define {{.*}} @rows({{.*}} [[ROWS:#[0-9]+]]
// CHECK-COUNT-1: store double
// CHECK-NOT: store double
void rows(struct body *b, double *restrict to, int n) {
  for (int j = 0; j < n; j++, b += n, to += n)
    for (int i = 0; i < n; i++)
      to[i] = b[i].y;
}

// A loop beside a held one is not unrolled either, or the link could not vectorise it.
// CHECK-LABEL: @beside(
// CHECK-COUNT-1: store float
// CHECK-NOT: store float
void beside(struct body *b, float *other, int n) {
  for (int i = 0; i < n; i++)
    b[i].x += b[i].y;
  for (int i = 0; i < n; i++)
    other[i] += 1;
}

// CHECK-LABEL: @clear(
// CHECK-COUNT-1: call void @llvm.memset
// CHECK-NOT: call void @llvm.memset
void clear(struct body *b, long from, long to) {
  for (long i = from; i < to; i++)
    b[i].x = b[i].y = 0;
}

// If it were held, the link would inline it at other calls, where a known product is rounded before the sum.
// CHECK-LABEL: @fall(
// CHECK: @llvm.fmuladd.v{{[0-9]+}}f64
void fall(struct body *b, int n, double g, double dt) {
  for (int i = 0; i < n; i++)
    b[i].x += -g * dt, b[i].y += g * dt;
}

// CHECK: attributes [[ROWS]] = {{.*}}"function-inline-cost-multiplier"
