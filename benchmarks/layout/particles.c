/* Particle system in a static global array; 80-byte struct. The integration step touches
   position and velocity, ageing touches one field, and the rest is read rarely.
   -DSPLIT selects one array per member. Both print the same checksum. */
#include <stdio.h>
#ifndef N
#define N (1 << 19)
#endif
#define STEPS (44 * ((1 << 19) / N))
#ifdef SPLIT
static float x[N], y[N], z[N], vx[N], vy[N], vz[N], life[N], size[N], colour[N][4];
static double born[N];
static int id[N], emitter[N];
static char label[N][16];
#define P(i, m) m[i]
#else
static struct particle {
  float x, y, z, vx, vy, vz, life, size, colour[4];
  double born;
  int id, emitter;
  char label[16];
} p[N];
#define P(i, m) p[i].m
#endif

static void spawn(int i, int step) {
  unsigned h = (unsigned)i * 2654435761u + (unsigned)step * 40503u;
  P(i, x) = P(i, y) = P(i, z) = 0;
  P(i, vx) = (float)(h & 255) / 64;
  P(i, vy) = (float)(h >> 8 & 255) / 16;
  P(i, vz) = (float)(h >> 16 & 255) / 64;
  P(i, life) = (float)(20 + (h >> 22));
  P(i, size) = 1 + (float)(h & 3);
  for (int c = 0; c < 4; c++)
    P(i, colour)[c] = (float)(h >> 4 * c & 15);
  P(i, born) = step;
  P(i, id) = i;
  P(i, emitter) = (int)(h >> 28);
  for (int c = 0; c < 16; c++)
    P(i, label)[c] = (char)('a' + (h >> c & 15));
}
static void integrate(float dt) {
  for (int i = 0; i < N; i++) {
    P(i, vy) -= 9.8f * dt;
    P(i, x) += P(i, vx) * dt;
    P(i, y) += P(i, vy) * dt;
    P(i, z) += P(i, vz) * dt;
  }
}
static void age(int step) {
  for (int i = 0; i < N; i++)
    if ((P(i, life) -= 1) <= 0)
      spawn(i, step);
}
int main(void) {
  for (int i = 0; i < N; i++)
    spawn(i, 0);
  for (int s = 1; s <= STEPS; s++) {
    integrate(0.01f);
    age(s);
  }
  unsigned long long sum = 0;
  for (int i = 0; i < N; i++)
    sum = sum * 31 +
          (unsigned)(int)(100 * (P(i, x) + P(i, y) + P(i, z)) + P(i, size) + P(i, colour)[i & 3] +
                          P(i, born)) +
          (unsigned)(P(i, id) + P(i, emitter) + P(i, label)[i & 15]);
  printf("%016llx\n", sum);
}
