// A split would change which iterations get the vector form of sin, which rounds differently.
// REQUIRES: x86_64-host
// DEFINE: %{remarks} = sluice-cc -O2 -fveclib=libmvec -fno-math-errno -Rpass=sluice-split -Rpass-missed=sluice-split -c %s -o %t.o
// RUN: %{remarks} 2>&1 | FileCheck %s
// RUN: %{remarks} -fapprox-func 2>&1 | FileCheck %s --check-prefix=ALLOWED
// RUN: sluice-cc -O2 -fveclib=libmvec -fno-math-errno -flto -S -emit-llvm %s -o - | FileCheck %s --check-prefix=LTO
// LTO-LABEL: @beside(
// LTO: call <2 x double> @{{.*}}sin
// LTO-LABEL: @turn(
// CHECK: 'points' not split: under -fveclib, 'sin' rounds differently
// ALLOWED: 'points' split into

__attribute__((annotate("sluice.split"))) static struct {
  double x, cold[6], y;
} points[4096];

// So would leaving the loops of this function to the link.
void beside(__typeof__(*points) *p, double *restrict angles, int n) {
  for (int i = 0; i < n; i++)
    p[i].x += 1;
  for (int i = 0; i < n; i++)
    angles[i] = __builtin_sin(angles[i]);
}

double turn(int n) {
  for (int i = 0; i < n; i++)
    points[i].x += i;
  for (int i = 0; i < n; i++)
    points[i].y += __builtin_sin(points[i].x);
  return points[n / 2].y;
}

// A link may bring the call and the array together, though they are in different functions.
// DEFINE: %{lto} = sluice-cc -O2 -fveclib=libmvec -fno-math-errno -fuse-ld=lld -Rpass=sluice-split -Rpass-missed=sluice-split %s
// RUN: %{lto} -flto -DWRAPPED -o %t -lm -lmvec 2>&1 | FileCheck %s --check-prefix=WRAPPED --implicit-check-not='split into'
// RUN: %{lto} -flto=thin -DWRAPPED -c -o %t.o 2>&1 | not grep 'split into'
// WRAPPED: 'wrapped' not split: under -fveclib, 'sin' rounds differently
#ifdef WRAPPED
__attribute__((annotate("sluice.split"))) static __typeof__(*points) wrapped[4096];
// Weak, so that only the link can inline it.
__attribute__((weak)) double wrapper(double x) { return __builtin_sin(x); }

int main(int argc, char **argv) {
  for (int i = 0; i < argc; i++)
    wrapped[i].x += i, wrapped[i].y += wrapper(wrapped[i / 2].x);
  return wrapped[argc].y;
}
#endif
