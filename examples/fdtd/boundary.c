/* Mur's first-order absorbing boundary, over a list of points. */
#include "fdtd.h"

void absorb(struct wall *wall, float *field) {
  const float reflection = (0.5f - 1.0f) / (0.5f + 1.0f);
#pragma spd offload
  for (int p = 0; p < wall->count; p++) {
    struct wall_point *point = &wall->points[p];
    const float inside = field[point->inner];
    field[point->outer] = point->memory + reflection * (inside - field[point->outer]);
    point->memory = inside;
  }
}
