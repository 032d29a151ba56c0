/* A 3-D FDTD solver in the style of production codes: global state, one file for each phase of a
   step, material tables, an absorbing boundary list, a running DFT and an energy sum.
   Build: sluice-cc -O3 -march=native -flto *.c -lm. Without -flto it is as right, but the phases
   cannot be fused. */
#ifndef FDTD_H
#define FDTD_H

#include <stddef.h>
#include <stdint.h>

enum { VACUUM, GLASS, METAL, MATERIALS };
enum { FREQUENCIES = 2 };

/* A field value on the outer wall, which follows its neighbour inside one step later. */
struct wall_point {
  int64_t outer, inner;
  float memory;
};

struct wall {
  struct wall_point *points;
  int count;
};

/* Nodes run from 0 to nx, ny and nz. */
extern int nx, ny, nz;
extern int64_t stride_x, stride_y, nodes;
#define NODE(i, j, k) ((i) * stride_x + (j) * stride_y + (k))

extern float *ex, *ey, *ez, *hx, *hy, *hz;
extern unsigned char *material;
/* By material: the share of E that is kept, and the weight of the curl of H. */
extern float keep[MATERIALS], gain[MATERIALS];
/* By cell: the time step over the cell's size. */
extern float *rx, *ry, *rz;
extern struct wall wall_x, wall_y, wall_z;
/* FREQUENCIES planes of `nodes` values each. */
extern float *spectrum_re, *spectrum_im;

void set_up(int size);
void tear_down(void);

void update_h(void);
void update_e(void);
void absorb(struct wall *wall, float *field);
void accumulate_spectrum(int frequency, float cosine, float sine);
double energy(void);

#endif
