#include "smooth.h"

void smooth(float *a, float *b, int n, int steps) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
    sweep(a, b, n);
    sweep(b, a, n);
  }
}
