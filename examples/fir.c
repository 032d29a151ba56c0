/* A FIR filter on a stream of 64-bit integer samples, which arrives block by block.
   Arguments: samples in a block, blocks. */
#include "support.h"
#include <string.h>

enum { TAPS = 16 };
static const uint64_t response[TAPS] = {1, 3, 7, 14, 24, 35, 44, 49, 49, 44, 35, 24, 14, 7, 3, 1};

/* `in` starts with the last TAPS - 1 samples of the block before. */
static void filter(const uint64_t *in, uint64_t *out, int count) {
#pragma spd offload
  for (int i = 0; i < count; i++) {
    uint64_t sum = 0;
    for (int k = 0; k < TAPS; k++)
      sum += response[k] * in[i + TAPS - 1 - k];
    out[i] = sum;
  }
}

int main(int argc, char **argv) {
  const int count = argument(argc, argv, 1, 1 << 20, 0), blocks = argument(argc, argv, 2, 16, 0);
  uint64_t *in = zeroed((size_t)count + TAPS - 1, sizeof *in), *out = zeroed(count, sizeof *out);
  uint64_t h = 0;
  double seconds = 0;
  for (int block = 0; block < blocks; block++) {
    memmove(in, in + count, (TAPS - 1) * sizeof *in);
    for (int i = 0; i < count; i++)
      in[TAPS - 1 + i] = (uint64_t)(65536.0f * uniform());
    const double start = now();
    filter(in, out, count);
    seconds += now() - start;
    h = hash(h, out, count * sizeof *out);
  }
  report(h, (double)count * blocks, seconds);
  free(in), free(out);
}
