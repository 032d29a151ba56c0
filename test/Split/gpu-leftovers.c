// On a GPU only what is indexed at run time, or written by a callee, stays in local memory.
// RUN: sluice-cc -O3 -S --target=nvptx64-nvidia-cuda -march=sm_90 -fverify-intermediate-code %s -o - | FileCheck %s

#define NOINLINE __attribute__((noinline))

// A pointer that moves under guards is proved to stay in its member.
// CHECK-LABEL: .func machine(
// CHECK: __local_depot{{[0-9]+}}[64]
void machine(const int *in, int *out, int n) {
  struct {
    int *top, sum;
    float registers[8];
    int stack[16];
  } m = {m.stack};
  for (int i = 0; i < n; i++)
    if (in[i] & 1) {
      if (m.top < m.stack + 16)
        *m.top++ = in[i];
    } else if (m.top > m.stack) {
      m.sum += *--m.top;
    }
  *out = m.sum;
}

// Members that are only copied back and forth are dropped.
// CHECK-LABEL: .func snapshot(
// CHECK: __local_depot{{[0-9]+}}[128]
void snapshot(const int *in, int *out, int n) {
  struct {
    int grid[16], score;
    double cold[6];
  } now = {0}, best = now;
  for (int i = 0; i < n; i++) {
    now.score += now.grid[in[i] & 15] += in[i];
    if (now.score > best.score)
      best = now;
    else if (i % 7 == 0)
      now = best;
  }
  *out = best.grid[n & 15];
}

// What a callee only reads is passed by value, also a pointer and into a
// recursion, and of an array with constant subscripts only the used elements count.
// CHECK-LABEL: .func search(
// CHECK: __local_depot{{[0-9]+}}[52]
struct context {
  const int *in;
  int path[12], weights[20], total;
};
NOINLINE static void descend(struct context *c, int depth) {
  if (depth == 12) {
    c->total += c->path[c->in[0] % 12] * c->weights[3];
    return;
  }
  for (int i = 0; i < c->weights[17]; i++) {
    c->path[depth] = c->in[i];
    descend(c, depth + 1);
  }
}
void search(const int *in, int *out) {
  struct context c = {in};
  c.weights[3] = in[1], c.weights[17] = in[2];
  descend(&c, 0);
  *out = c.total;
}
