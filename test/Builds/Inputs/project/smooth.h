#ifndef SMOOTH_H
#define SMOOTH_H

void smooth(float *a, float *b, int n, int steps);

static inline void sweep(const float *from, float *to, int n) {
#pragma spd offload
  for (int i = 1; i < n - 1; i++)
    to[i] = (from[i - 1] + from[i + 1]) / 2;
}

#endif
