/* A particle system as it is usually written: one array of structs on the heap.
   A step touches 28 of each particle's 96 bytes, so splitting the array saves
   most of the memory traffic and lets the loops use whole vectors.

   Arguments: particles, steps. */
#include "support.h"

struct particle {
  float position[3], velocity[3], life;
  float size, colour[4];
  double born;
  int emitter;
  char label[32];
};

static void spawn(struct particle *p, int emitter, int step) {
  for (int axis = 0; axis < 3; axis++) {
    p->position[axis] = 0;
    p->velocity[axis] = 8 * uniform();
  }
  p->life = 50 + 1000 * uniform();
  p->size = 1 + uniform();
  for (int channel = 0; channel < 4; channel++)
    p->colour[channel] = uniform();
  p->born = step;
  p->emitter = emitter;
  p->label[emitter % 32u] = '*';
}

static void advance(struct particle *all, int count, float dt) {
  for (struct particle *p = all; p < all + count; p++) {
    p->velocity[1] -= 9.8f * dt;
    for (int axis = 0; axis < 3; axis++)
      p->position[axis] += p->velocity[axis] * dt;
    p->life -= 1;
  }
}

int main(int argc, char **argv) {
  const int count = argument(argc, argv, 1, 500000, 0);
  const int steps = argument(argc, argv, 2, 100, 0);
  struct particle *all = zeroed(count, sizeof *all);
  for (int i = 0; i < count; i++)
    spawn(&all[i], i, 0);

  const double start = now();
  for (int step = 1; step <= steps; step++) {
    advance(all, count, 0.01f);
    for (int i = 0; i < count; i++)
      if (__builtin_expect(all[i].life <= 0, 0))
        spawn(&all[i], i, step);
  }
  const double seconds = now() - start;

  uint64_t h = 0;
  for (int i = 0; i < count; i++) {
    const struct particle *p = &all[i];
    const double summary = p->position[0] + p->position[1] + p->position[2] +
                           p->size * p->colour[i & 3] + p->born + p->emitter + p->label[i & 31];
    h = hash(h, &summary, sizeof summary);
  }
  free(all);
  printf("%016llx\n", (unsigned long long)h);
  fprintf(stderr, "%.1f MParticle/s\n", 1e-6 * count * steps / seconds);
}
