// A local that points at its own array keeps only the array in GPU local memory. A CPU does the same if forced.
// RUN: %S/Inputs/same-output %t %s -O3 -g -DMAIN --sluice-split-force | FileCheck %s
// RUN: sluice-cc -O3 -S --target=nvptx64-nvidia-cuda -march=sm_90 -fverify-intermediate-code %s -o - \
// RUN:   | FileCheck %s --check-prefix=PTX
// RUN: sluice-cc -O3 -S --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -fverify-intermediate-code %s -o - \
// RUN:   | FileCheck %s --check-prefix=AMD

#define NOINLINE __attribute__((noinline))
#define SMALL(name, T)                                                         \
  struct name {                                                                \
    T *data;                                                                   \
    int size, capacity;                                                        \
    T local[8];                                                                \
    int total;                                                                 \
  }
#define FILL(s, spill)                                                         \
  s.data = s.local, s.capacity = 8;                                            \
  for (int i = 0; i < n; i++) {                                                \
    if (in[i] & 1)                                                             \
      continue;                                                                \
    if (s.size == s.capacity) {                                                \
      for (int k = 0; k < s.size; k++)                                         \
        (spill)[k] = s.data[k] + 1;                                            \
      s.data = (spill), s.capacity = 512;                                      \
    }                                                                          \
    s.data[s.size++] = in[i], s.total += in[i];                                \
  }

// CHECK-DAG: 'grown' split into its array and the rest
// PTX-LABEL: ) grow(
// PTX: __local_depot{{[0-9]+}}[32]
// AMD-LABEL: grow:
// AMD: ScratchSize: 36
NOINLINE int grow(const int *in, int *out, int n) {
  SMALL(a, int) grown = {0};
  FILL(grown, out);
  for (int *p = grown.data; p < grown.data + grown.size; p++)
    grown.total = grown.total % 999 * 3 + *p;
  return grown.total * 2 + (grown.data == grown.local) + grown.local[7];
}

// An index that leaves the array reaches the other members.
// CHECK-DAG: 'strayed' split into its array and the rest
// PTX-LABEL: ) stray(
// PTX: __local_depot{{[0-9]+}}[32]
NOINLINE int stray(const int *in, int *out, int n, int from, int to) {
  SMALL(b, int) strayed = {0};
  FILL(strayed, out + 2);
  strayed.data[to] = strayed.data[from] + 5;
  return strayed.size + 3 * strayed.capacity + 7 * strayed.total + strayed.data[n & 7];
}

// Its size is a difference of two pointers.
// CHECK-DAG: 'ranged' split into its array and the rest
// PTX-LABEL: ) range(
// PTX: __local_depot{{[0-9]+}}[32]
NOINLINE int range(const int *in, int *out, int n) {
  struct {
    int *begin, *end, *limit, local[8];
  } ranged;
  ranged.begin = ranged.end = ranged.local, ranged.limit = ranged.local + 8;
  for (int i = 0; i < n; i++) {
    if (ranged.end == ranged.limit) {
      for (int k = 0; k < ranged.end - ranged.begin; k++)
        out[k] = ranged.begin[k] + 1;
      ranged.end = out + (ranged.end - ranged.begin), ranged.begin = out, ranged.limit = out + 64;
    }
    if (in[i] & 1)
      *ranged.end++ = in[i];
  }
  return ranged.end == ranged.begin ? 0 : ranged.begin[(ranged.end - ranged.begin) / 2];
}

// Bytes may be those of the pointer.
// CHECK-DAG: 'bytes' not split
// PTX-LABEL: ) text(
// PTX: __local_depot{{[0-9]+}}[32]
NOINLINE int text(const int *in, char *out, int n) {
  SMALL(c, char) bytes = {0};
  FILL(bytes, out);
  return bytes.total + bytes.data[n & 7];
}

// CHECK-DAG: 'declined' not split
// PTX-LABEL: ) decline(
// PTX: __local_depot{{[0-9]+}}[56]
NOINLINE int decline(const int *in, int *out, int n) {
  __attribute__((annotate("sluice.nosplit"))) SMALL(d, int) declined = { 0 };
  FILL(declined, out);
  return declined.total + declined.data[n & 7];
}

#ifdef MAIN
// Choosing between bfloats would call a helper that libgcc lacks.
// CHECK-DAG: 'halves' not split
NOINLINE void reverse(__bf16 *both, int n) {
  SMALL(e, __bf16) halves = {0};
  halves.data = n < 8 ? halves.local : both + 32;
  for (int i = 0; i < n; i++)
    halves.data[halves.size++] = both[i * 3 & 31];
  for (int i = 0; i < n; i++)
    both[i] = halves.data[--halves.size];
}

int printf(const char *, ...);
int main(void) {
  static int in[40], out[64];
  static char letters[64];
  for (int i = 0; i < 40; i++)
    in[i] = i * i / 3;
  for (int n = 0; n < 40; n++) {
    printf("%d %d %d %d\n", grow(in, out, n), range(in, out, n), text(in, letters, n), decline(in, out, n));
    for (int from = -2; from <= 8; from++)
      for (int to = -2; to <= 8; to++)
        printf("%d\n", stray(in, out, n, from, to));
  }
}
#endif
