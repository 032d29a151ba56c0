/* A local packet of 64 rays (48-byte struct) is tested against a list of boxes by a function
   that takes the packet by pointer. -DSPLIT selects a packet with one array per member.
   Both print the same checksum. */
#include <stdio.h>
#define W 64
#define BOXES 256
#define PACKETS 2000
#ifdef SPLIT
typedef struct {
  float ox[W], oy[W], oz[W], ix[W], iy[W], iz[W], far[W], weight[W];
  int hit[W], pixel[W];
  long long tag[W];
} packet;
#define R(i, m) p->m[i]
#else
struct ray {
  float ox, oy, oz, ix, iy, iz, far, weight;
  int hit, pixel;
  long long tag;
};
typedef struct {
  struct ray ray[W];
} packet;
#define R(i, m) p->ray[i].m
#endif
static struct box {
  float lo[3], hi[3];
} boxes[BOXES];
static float lesser(float a, float b) { return a < b ? a : b; }
static float greater(float a, float b) { return a > b ? a : b; }
static __attribute__((noinline)) void intersect(packet *p) {
  for (int k = 0; k < BOXES; k++) {
    struct box b = boxes[k];
    for (int i = 0; i < W; i++) {
      float x0 = (b.lo[0] - R(i, ox)) * R(i, ix), x1 = (b.hi[0] - R(i, ox)) * R(i, ix);
      float y0 = (b.lo[1] - R(i, oy)) * R(i, iy), y1 = (b.hi[1] - R(i, oy)) * R(i, iy);
      float z0 = (b.lo[2] - R(i, oz)) * R(i, iz), z1 = (b.hi[2] - R(i, oz)) * R(i, iz);
      float in = greater(greater(lesser(x0, x1), lesser(y0, y1)), lesser(z0, z1));
      float out = lesser(lesser(greater(x0, x1), greater(y0, y1)), greater(z0, z1));
      if (in <= out && in < R(i, far)) {
        R(i, far) = in;
        R(i, hit) = k;
      }
    }
  }
}
int main(void) {
  for (int k = 0; k < BOXES; k++)
    for (int a = 0; a < 3; a++) {
      boxes[k].lo[a] = 4 + (float)((unsigned)k * 2654435761u >> (8 * a + 4) & 63);
      boxes[k].hi[a] = boxes[k].lo[a] + 3;
    }
  unsigned long long sum = 0;
  for (int n = 0; n < PACKETS; n++) {
    packet local, *p = &local;
    for (int i = 0; i < W; i++) {
      R(i, ox) = (float)(i & 7) / 4;
      R(i, oy) = (float)(i >> 3) / 4;
      R(i, oz) = (float)(i & 1);
      R(i, ix) = 50 / (float)(1 + n % 100 + (i & 3));
      R(i, iy) = 50 / (float)(1 + n / 25 + (i >> 4));
      R(i, iz) = 1 + (float)i / 256;
      R(i, far) = 1000;
      R(i, weight) = (float)(1 + (i & 3));
      R(i, hit) = -1;
      R(i, pixel) = n * W + i;
      R(i, tag) = n ^ i;
    }
    intersect(p);
    for (int i = 0; i < W; i++)
      sum = sum * 31 +
            (unsigned)(R(i, hit) + R(i, pixel) + R(i, tag) + (int)(R(i, far) * R(i, weight)));
  }
  printf("%016llx\n", sum);
}
