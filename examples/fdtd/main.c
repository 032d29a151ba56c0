/* The time loop: a dipole sends a pulse, and the run ends when it has died away.
   Arguments: cells along the shortest edge, most steps. */
#include "../support.h"
#include "fdtd.h"
#include <math.h>

enum { CHECK_EVERY = 20 };

int main(int argc, char **argv) {
  const int size = argument(argc, argv, 1, 128, 4), steps = argument(argc, argv, 2, 80, 0);
  set_up(size);
  float *pulse = zeroed(steps, sizeof *pulse);
  float (*cosine)[FREQUENCIES] = zeroed(steps, sizeof *cosine);
  float (*sine)[FREQUENCIES] = zeroed(steps, sizeof *sine);
  for (int t = 0; t < steps; t++) {
    const float phase = 0.2f * (float)(t - 15);
    pulse[t] = fabsf(phase) < 5.0f ? phase * expf(-phase * phase) : 0.0f;
    for (int f = 0; f < FREQUENCIES; f++) {
      cosine[t][f] = cosf(0.1f * (float)((f + 1) * t));
      sine[t][f] = sinf(0.1f * (float)((f + 1) * t));
    }
  }
  const int64_t dipole = NODE(nx / 2, ny / 2, nz / 2);

  const double start = now();
  double peak = 0;
  int t;
#pragma spd region
  for (t = 0; t < steps; t++) {
    update_h();
    update_e();
    ez[dipole] += pulse[t];
    absorb(&wall_x, ex);
    absorb(&wall_y, ey);
    absorb(&wall_z, ez);
    for (int f = 0; f < FREQUENCIES; f++)
      accumulate_spectrum(f, cosine[t][f], sine[t][f]);
    if ((t + 1) % CHECK_EVERY == 0) {
      const double level = energy();
      printf("step %d: energy %.17g\n", t + 1, level);
      peak = fmax(peak, level);
      if (level < 1e-4 * peak)
        break;
    }
  }
  const double seconds = now() - start;

  uint64_t h = hash(0, spectrum_re, FREQUENCIES * nodes * sizeof(float));
  h = hash(h, spectrum_im, FREQUENCIES * nodes * sizeof(float));
  const float *fields[] = {ex, ey, ez, hx, hy, hz};
  for (int f = 0; f < 6; f++)
    h = hash(h, fields[f], nodes * sizeof(float));
  report(h, (double)nodes * t, seconds);
  free(pulse), free(cosine), free(sine);
  tear_down();
}
