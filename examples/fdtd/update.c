/* Yee's leapfrog. Each component has its own range, as it sits on its own edge or face. */
#include "fdtd.h"

void update_h(void) {
#pragma spd offload
  for (int i = 0; i <= nx; i++)
    for (int j = 0; j < ny; j++)
      for (int k = 0; k < nz; k++) {
        const int64_t n = NODE(i, j, k);
        hx[n] -= ry[j] * (ez[n + stride_y] - ez[n]) - rz[k] * (ey[n + 1] - ey[n]);
      }
#pragma spd offload
  for (int i = 0; i < nx; i++)
    for (int j = 0; j <= ny; j++)
      for (int k = 0; k < nz; k++) {
        const int64_t n = NODE(i, j, k);
        hy[n] -= rz[k] * (ex[n + 1] - ex[n]) - rx[i] * (ez[n + stride_x] - ez[n]);
      }
#pragma spd offload
  for (int i = 0; i < nx; i++)
    for (int j = 0; j < ny; j++)
      for (int k = 0; k <= nz; k++) {
        const int64_t n = NODE(i, j, k);
        hz[n] -= rx[i] * (ey[n + stride_x] - ey[n]) - ry[j] * (ex[n + stride_y] - ex[n]);
      }
}

void update_e(void) {
#pragma spd offload
  for (int i = 0; i < nx; i++)
    for (int j = 1; j < ny; j++)
      for (int k = 1; k < nz; k++) {
        const int64_t n = NODE(i, j, k);
        const float curl = ry[j] * (hz[n] - hz[n - stride_y]) - rz[k] * (hy[n] - hy[n - 1]);
        ex[n] = keep[material[n]] * ex[n] + gain[material[n]] * curl;
      }
#pragma spd offload
  for (int i = 1; i < nx; i++)
    for (int j = 0; j < ny; j++)
      for (int k = 1; k < nz; k++) {
        const int64_t n = NODE(i, j, k);
        const float curl = rz[k] * (hx[n] - hx[n - 1]) - rx[i] * (hz[n] - hz[n - stride_x]);
        ey[n] = keep[material[n]] * ey[n] + gain[material[n]] * curl;
      }
#pragma spd offload
  for (int i = 1; i < nx; i++)
    for (int j = 1; j < ny; j++)
      for (int k = 0; k < nz; k++) {
        const int64_t n = NODE(i, j, k);
        const float curl = rx[i] * (hy[n] - hy[n - stride_x]) - ry[j] * (hx[n] - hx[n - stride_y]);
        ez[n] = keep[material[n]] * ez[n] + gain[material[n]] * curl;
      }
}
