/* Unaligned cells, beside scalars that are named like built-ins of OpenCL C. */
#include "../../GPU/Inputs/grids.h"

enum { N = 100 };

struct __attribute__((packed)) record {
  char tag;
  short level;
  float weight;
} records[N];
int order[N];
short levels[2][N];

int main(int argc, char **argv) {
  float vload4 = argc, vstore4 = argc + 2, cles_khr_int64 = argc + 3;
  for (int i = 0; i < N; i++)
    order[i] = i * 7 % N, levels[0][i] = i * 999, levels[1][i] = -i, records[i].weight = i;
#pragma spd offload
  for (int i = 0; i < N; i++) {
    short level = levels[0][i];
    if (order[i] & 1)
      level = levels[1][i];
    records[order[i]].level = level;
    records[order[i]].weight = records[order[i]].weight * vload4 + vstore4 / cles_khr_int64;
  }
  SHOW(records, N);
}
