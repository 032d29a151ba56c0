// A function with a loop over structs brings a scalar copy to the link.
// RUN: sluice-cc -O3 -g -flto -fverify-intermediate-code -c -DKERNELS %s -o %t.kernels.o
// RUN: sluice-cc -O3 --target=x86_64-linux-gnu -march=x86-64-v3 -flto -S -emit-llvm -DKERNELS %s -o - | FileCheck %s
//
// If the link splits nothing, it makes clang's own program. So it does without the plugin.
// RUN: sluice-cc -O3 -g -flto -c %s -o %t.main.o
// RUN: clang -O3 -g -flto -c -DKERNELS %s -o %t.plain-kernels.o
// RUN: clang -O3 -g -flto -c %s -o %t.plain-main.o
// RUN: clang -O3 -flto -fuse-ld=lld -s -Wl,--build-id=none %t.plain-main.o %t.plain-kernels.o -o %t.plain
// RUN: clang -O3 -flto -fuse-ld=lld -s -Wl,--build-id=none,--load-pass-plugin=%plugin %t.main.o %t.kernels.o -o %t
// RUN: cmp %t %t.plain
// RUN: clang -O3 -flto -fuse-ld=lld -s -Wl,--build-id=none %t.main.o %t.kernels.o -o %t
// RUN: cmp %t %t.plain
//
// If it splits, the copy runs.
// RUN: sluice-cc -O3 -g -flto -fuse-ld=lld -DPRIVATE %s %t.kernels.o -o %t -Rpass=sluice-split 2>&1 | FileCheck %s --check-prefix=SPLIT
// RUN: %t | FileCheck %s --check-prefix=RESULT
// SPLIT: struct body, split
// RESULT: 48 2
//
// A copy has the debug information of one function, even if that has a twin.
// RUN: sluice-cc -O3 -g -flto -Xclang -fmerge-functions -S -emit-llvm -DKERNELS %s -o - | FileCheck %s --check-prefix=TWIN
// TWIN-LABEL: @scale(
// TWIN: call void @scale.scalar(
//
// Nothing may call a GPU's kernel, or a copy of it.
// RUN: sluice-cc -O3 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -flto -fverify-intermediate-code -c -DKERNELS %s -o %t.gpu.o

struct body {
  double x, y, mass, rest[5];
};
void scale(struct body *b, int n), fall(struct body *b, int n, double g, double dt);

#ifdef KERNELS
// CHECK-LABEL: @scale(
// CHECK: x double>
// CHECK: No predecessors
// CHECK-NEXT: call void @scale.scalar(
void scale(struct body *b, int n) {
  for (int i = 0; i < n; i++)
    b[i].x *= b[i].mass, b[i].y *= b[i].mass;
}

static void copy_of_scale(struct body *b, int n) {
  for (int i = 0; i < n; i++)
    b[i].x *= b[i].mass, b[i].y *= b[i].mass;
}
void (*hook)(struct body *, int) = copy_of_scale;

#ifdef __AMDGPU__
__attribute__((amdgpu_kernel)) void kernel(struct body *b, int n) { scale(b, n); }
#endif

// A copy might be inlined at other calls, where a known product is rounded before the sum.
// CHECK-LABEL: @fall(
// CHECK-NOT: @fall.scalar
void fall(struct body *b, int n, double g, double dt) {
  for (int i = 0; i < n; i++)
    b[i].x += -g * dt, b[i].y += g * dt;
}

// No layout would vectorise this loop, whose sums stay in order.
// CHECK-LABEL: @centre(
// CHECK-NOT: @centre.scalar
void centre(const struct body *b, int n, double *restrict at) {
  double x = 0, y = 0;
  for (int i = 0; i < n; i++)
    x += b[i].x * b[i].mass, y += b[i].y * b[i].mass;
  at[0] = x, at[1] = y;
}

// CHECK-LABEL: define internal void @scale.scalar(
// CHECK-NOT: x double>
// CHECK: {{^}}}
#else
void *calloc(unsigned long, unsigned long);
int printf(const char *, ...);
int main(int argc, char **argv) {
  int n = 100000 * argc;
  struct body *b = calloc(n, sizeof *b);
#ifndef PRIVATE
  printf("%p\n", b);
#endif
  for (int i = 0; i < n; i++)
    b[i].x = 3, b[i].mass = 2;
  for (int step = 0; step < 3 * argc; step++)
    scale(b, n);
  scale(b, 8);
  printf("%g %g\n", b[argc].x, b[argc].mass + b[argc].rest[1]);
}
#endif
