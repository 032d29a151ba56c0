/* A seismic shot: the acoustic wave equation in layered rock, fourth order in space, with three
   rotating buffers, a Ricker source and a line of receivers.
   Arguments: depth in cells, steps, width in cells. */
#include "support.h"
#include <math.h>

static float ricker(int t) {
  const float phase = 0.15f * (float)(t - 20);
  return (1.0f - 2.0f * phase * phase) * expf(-phase * phase);
}

int main(int argc, char **argv) {
  const int nz = argument(argc, argv, 1, 4096, 8), steps = argument(argc, argv, 2, 60, 0);
  const int nx = argument(argc, argv, 3, nz, 8);
  const size_t cells = (size_t)nz * nx, samples = (size_t)steps * nx;
  float *before = zeroed(cells, sizeof(float)), *p = zeroed(cells, sizeof(float));
  float *after = zeroed(cells, sizeof(float)), *courant = zeroed(cells, sizeof(float));
  float *wavelet = zeroed(steps, sizeof(float)), *traces = zeroed(samples, sizeof(float));
  for (int z = 0; z < nz; z++)
    for (int x = 0; x < nx; x++) {
      courant[z * nx + x] = 0.1f + 0.04f * (float)(4 * z / nz);
      /* Ambient noise, which also keeps the wave's front clear of subnormal numbers. */
      before[z * nx + x] = p[z * nx + x] = after[z * nx + x] = 1e-6f * uniform();
    }
  for (int t = 0; t < steps; t++)
    wavelet[t] = ricker(t);
  const int source = 4 * nx + nx / 2, receiver_depth = 3;

  const double start = now();
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int z = 2; z < nz - 2; z++)
      for (int x = 2; x < nx - 2; x++) {
        const int c = z * nx + x;
        const float near = p[c - 1] + p[c + 1] + p[c - nx] + p[c + nx];
        const float far = p[c - 2] + p[c + 2] + p[c - 2 * nx] + p[c + 2 * nx];
        const float laplacian = 4.0f / 3 * near - 1.0f / 12 * far - 5.0f * p[c];
        after[c] = 2.0f * p[c] - before[c] + courant[c] * laplacian;
      }
    after[source] += wavelet[t];
#pragma spd offload
    for (int x = 0; x < nx; x++)
      traces[t * nx + x] = after[receiver_depth * nx + x];
    float *spare = before;
    before = p;
    p = after;
    after = spare;
  }
  const double seconds = now() - start;

  uint64_t h = hash(0, traces, samples * sizeof(float));
  h = hash(hash(h, before, cells * sizeof(float)), p, cells * sizeof(float));
  report(h, (double)cells * steps, seconds);
  free(before), free(p), free(after), free(courant), free(wavelet), free(traces);
}
