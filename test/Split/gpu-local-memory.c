// On GPUs, scalars and short arrays leave local memory.
// RUN: sluice-cc -O3 -S --target=nvptx64-nvidia-cuda -march=sm_90 %s -o - | FileCheck %s --check-prefix=PTX
// RUN: sluice-cc -O3 -S --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib %s -o - | FileCheck %s --check-prefix=AMD
// RUN: clang -O3 -S --target=nvptx64-nvidia-cuda -march=sm_90 %s -o - | FileCheck %s --check-prefix=STOCK
// STOCK: __local_depot{{.*}}[32];
// STOCK: __local_depot{{.*}}[272];
// STOCK: __local_depot{{.*}}[72];

// PTX-LABEL: .func short_array(
// PTX-NOT: __local_depot
// AMD-LABEL: short_array:
// AMD: ScratchSize: 0
void short_array(const int *in, float *out, int n) {
  struct {
    float re, im;
  } bin[4] = {0};
  for (int t = 0; t < n; t++)
    bin[in[t] & 3].re += t, bin[in[t] & 3].im -= t;
  *out = bin[n & 3].re * bin[n & 3].im;
}

// PTX-LABEL: .func long_array(
// PTX: __local_depot{{.*}}[256];
void long_array(const int *in, int *out, int n) {
  struct {
    int origin[3], depth, stack[64];
  } walk;
  walk.depth = 0;
  for (int axis = 0; axis < 3; axis++)
    walk.origin[axis] = in[axis];
  for (int t = 0; t < n; t++)
    if (in[t] > walk.origin[1])
      walk.stack[walk.depth++] = t;
    else
      out[t] = walk.stack[--walk.depth] + walk.origin[0] * walk.origin[2];
}

// The pointer is passed as a value, and the callee reads the caller's table.
struct view {
  const int *a;
  int bias[16];
};
static __attribute__((noinline)) int pick(struct view v, int i) { return v.bias[v.a[i] & 15]; }

// PTX-LABEL: .func by_value(
// PTX: __local_depot{{.*}}[64];
// PTX-NOT: __local_depot{{.*}}[
void by_value(const int *in, int *out, int n) {
  struct view v;
  v.a = in;
  for (int i = 0; i < 16; i++)
    v.bias[i] = in[i] * 3;
  for (int i = 0; i < n; i++)
    out[i] = pick(v, i);
}
