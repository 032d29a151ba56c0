/* What is measured while the solver runs. */
#include "fdtd.h"

void accumulate_spectrum(int frequency, float cosine, float sine) {
  float *re = spectrum_re + frequency * nodes, *im = spectrum_im + frequency * nodes;
#pragma spd offload
  for (int i = 0; i <= nx; i++)
    for (int j = 0; j <= ny; j++)
      for (int k = 0; k < nz; k++) {
        const int64_t n = NODE(i, j, k);
        re[n] += cosine * ez[n];
        im[n] -= sine * ez[n];
      }
}

double energy(void) {
  double sum = 0;
#pragma spd offload
  for (int i = 0; i < nx; i++)
    for (int j = 0; j < ny; j++)
      for (int k = 0; k < nz; k++) {
        const int64_t n = NODE(i, j, k);
        sum += ex[n] * ex[n] + ey[n] * ey[n] + ez[n] * ez[n];
        sum += hx[n] * hx[n] + hy[n] * hy[n] + hz[n] * hz[n];
      }
  return sum / 2;
}
