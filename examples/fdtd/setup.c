/* The model: a glass ball over a metal plate, on a mesh that is finer in the middle. */
#include "../support.h"
#include "fdtd.h"

int nx, ny, nz;
int64_t stride_x, stride_y, nodes;
float *ex, *ey, *ez, *hx, *hy, *hz;
unsigned char *material;
float keep[MATERIALS] = {[VACUUM] = 1.0f, [GLASS] = 0.999f, [METAL] = 0.0f};
float gain[MATERIALS] = {[VACUUM] = 1.0f, [GLASS] = 0.25f, [METAL] = 0.0f};
float *rx, *ry, *rz;
struct wall wall_x, wall_y, wall_z;
float *spectrum_re, *spectrum_im;

static float *new_mesh(int cells) {
  float *ratio = zeroed(cells + 1, sizeof *ratio);
  for (int i = 0; i <= cells; i++)
    ratio[i] = 4 * i > cells && 4 * i < 3 * cells ? 0.55f : 0.5f;
  return ratio;
}

/* Thermal noise, which also keeps the wave's front clear of subnormal numbers. */
static float *new_field(void) {
  float *field = zeroed(nodes, sizeof *field);
  for (int64_t n = 0; n < nodes; n++)
    field[n] = 1e-6f * (uniform() - 0.5f);
  return field;
}

/* Adds the two faces that are `across` cells apart, for the component that points `along`. */
static void add_faces(struct wall *wall, int along, int64_t along_stride, int across,
                      int64_t across_stride, int third, int64_t third_stride) {
  for (int a = 0; a < along; a++)
    for (int b = 1; b < third; b++) {
      const int64_t low = a * along_stride + b * third_stride, high = low + across * across_stride;
      wall->points[wall->count++] = (struct wall_point){low, low + across_stride, 0.0f};
      wall->points[wall->count++] = (struct wall_point){high, high - across_stride, 0.0f};
    }
}

static struct wall new_wall(int n0, int64_t s0, int n1, int64_t s1, int n2, int64_t s2) {
  struct wall wall = {zeroed(2 * (size_t)n0 * (n1 + n2), sizeof(struct wall_point)), 0};
  add_faces(&wall, n0, s0, n1, s1, n2, s2);
  add_faces(&wall, n0, s0, n2, s2, n1, s1);
  return wall;
}

void set_up(int size) {
  nx = size, ny = size + 2, nz = size + 4;
  stride_y = nz + 1, stride_x = (ny + 1) * stride_y, nodes = (nx + 1) * stride_x;
  ex = new_field(), ey = new_field(), ez = new_field();
  hx = new_field(), hy = new_field(), hz = new_field();
  rx = new_mesh(nx), ry = new_mesh(ny), rz = new_mesh(nz);
  spectrum_re = zeroed(FREQUENCIES * nodes, sizeof(float));
  spectrum_im = zeroed(FREQUENCIES * nodes, sizeof(float));
  wall_x = new_wall(nx, stride_x, ny, stride_y, nz, 1);
  wall_y = new_wall(ny, stride_y, nz, 1, nx, stride_x);
  wall_z = new_wall(nz, 1, nx, stride_x, ny, stride_y);

  material = zeroed(nodes, 1);
  for (int i = 2; i < nx - 1; i++)
    for (int j = 2; j < ny - 1; j++)
      for (int k = 2; k < nz - 1; k++) {
        const int x = i - nx / 2, y = j - ny / 2, z = k - 2 * nz / 3, radius = size / 6;
        if (k == nz / 3 && abs(x) < nx / 4 && abs(y) < ny / 4)
          material[NODE(i, j, k)] = METAL;
        else if (x * x + y * y + z * z < radius * radius)
          material[NODE(i, j, k)] = GLASS;
      }
}

void tear_down(void) {
  free(ex), free(ey), free(ez), free(hx), free(hy), free(hz);
  free(rx), free(ry), free(rz), free(material), free(spectrum_re), free(spectrum_im);
  free(wall_x.points), free(wall_y.points), free(wall_z.points);
}
