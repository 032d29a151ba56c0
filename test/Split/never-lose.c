// A struct whose members are used together stays whole, unless its loop
// vectorises better when it is split.
// RUN: sluice-cc -O3 --target=x86_64-linux-gnu -march=x86-64-v3 -c %s -o %t.o -Rpass=sluice-split -Rpass-missed=sluice-split \
// RUN:   2>&1 | FileCheck %s --check-prefixes=CHECK,MASKS
// RUN: sluice-cc -O3 --target=x86_64-linux-gnu -march=x86-64 -c %s -o %t.o -Rpass=sluice-split -Rpass-missed=sluice-split \
// RUN:   2>&1 | FileCheck %s --check-prefixes=CHECK,NO-MASKS

// CHECK-DAG: 'alike' not split: {{.*}}[SplitDoesNotPay]
// CHECK-DAG: 'unlike' split
// CHECK-DAG: 'light' not split: {{.*}}[SplitDoesNotPay]
// MASKS-DAG: 'masked' split
// NO-MASKS-DAG: 'masked' not split: {{.*}}[SplitDoesNotPay]
static struct {
  float a, b, c, d;
} alike[1000], unlike[1000], light[1000], masked[1000];

#define MIX(r) (r).a += (r).b * t, (r).b -= (r).c, (r).c *= (r).d, (r).d += t

float advance(float t, const char *restrict wall, int k) {
  for (int i = 0; i < 1000; i++)
    alike[i].a += t, alike[i].b += t, alike[i].c += t, alike[i].d += t;
  for (int i = 0; i < 1000; i++)
    MIX(unlike[i]);
  for (int i = 0; i < 1000; i++)
    if (!wall[i])
      MIX(light[i]);
  for (int i = 0; i < 1000; i++)
    if (!wall[i])
      MIX(masked[i]), masked[i].a /= masked[i].b / masked[i].c + t;
  return alike[k].a + alike[k].b + alike[k].c + alike[k].d + unlike[k].a + light[k].a + masked[k].a;
}

// Masks and gathers are no faster than lanes. With little arithmetic to share, they gain nothing.
// CHECK-DAG: 'from' not split: {{.*}}[SplitDoesNotPay]
// CHECK-DAG: 'to' not split: {{.*}}[SplitDoesNotPay]
static struct {
  float a, b, c, d, e;
} from[100000], to[100000];

float shift(const char *restrict wall, int n, int k) {
  for (int i = 0; i < n; i++) {
    int next = (i + 1) % n;
    to[i].a = from[i].b, to[i].b = from[next].a, to[i].c = from[i].e, to[i].d = from[next].c, to[i].e = from[i].d;
  }
  for (int i = 0; i < n; i++)
    if (!wall[i])
      from[i].a = to[i].e + 1, from[i].b = to[i].a, from[i].c = to[i].d, from[i].d = to[i].b, from[i].e = to[i].c;
  return from[k].a;
}

// The bytes that a busy scalar loop does not use arrive while it computes.
// CHECK-DAG: 'busy' not split: {{.*}}[SplitDoesNotPay]
// CHECK-DAG: 'idle' split
static struct {
  float x, y, rest[8];
} busy[100000], idle[100000];

float pull(int n, int k, float t) {
  float sum = busy[k].rest[k & 7] + idle[k].rest[k & 7];
  busy[k].x = busy[k].y = busy[k].rest[n & 7] = idle[k].x = idle[k].y = idle[k].rest[n & 7] = t;
  for (int i = 0; i < n; i++)
    sum += t / (busy[i].x / busy[i].y + t / (busy[i].y - t));
  for (int i = 0; i < n; i++)
    sum += idle[i].x * idle[i].y;
  return sum;
}

// A loop that uses one member cannot lose, so a small gain is enough.
// CHECK-DAG: 'probed' split
static struct {
  double value;
  long key;
} probed[200000];

double probe(const int *where, int n, int k) {
  long sum = 0;
  probed[k].key = n, probed[n].value = k;
  for (int round = 0; round < k; round++)
    for (int i = 0; i < n; i++)
      sum += probed[where[i] + round].key;
  return sum + probed[k].value;
}

// A deep nest that fills an array once does not outweigh the steps that use all of each element.
// CHECK-DAG: heap array of struct seeded not split: {{.*}}[SplitDoesNotPay]
void *malloc(unsigned long);
float seed(const int *count, int side, long n, int steps) {
  struct seeded {
    float a, b, c, d, e, f, g, h;
  } *seeded = malloc(n * sizeof *seeded);
  long used = 0;
  float sum = 0;
  for (int x = 0; x < side; x++)
    for (int y = 0; y < side; y++)
      for (int k = 0; k < count[x + y]; k++)
        seeded[used++].a = (float)k;
  for (long i = 0; i < n; i++)
    seeded[i] = (struct seeded){i < used ? seeded[i].a : 0, 1, 2, 3, 4, 5, 6, (float)i};
  for (int step = 0; step < steps; step++)
    for (struct seeded *s = seeded; s < seeded + n; s++)
      sum = sum * s->a + s->b * s->c + s->d * s->e + s->f * s->g + s->h;
  return sum;
}

// A binary search is short, so its keys alone do not make up for a second miss after it.
// CHECK-DAG: 'grid' not split: {{.*}}[SplitDoesNotPay]
static struct point {
  double key, a, b, c, d, e;
} grid[1 << 20];

void put(int k, double t) { grid[k] = (struct point){t, t + 1, t + 2, t + 3, t + 4, t + 5}; }

double look_up(const int *known, const double *keys, int count, int n) {
  double sum = 0;
  for (int i = 0; i < count; i++) {
    int low = known[i], high = n;
    if (low < 0)
      for (low = 0; high - low > 1;) {
        int middle = low + (high - low) / 2;
        *(grid[middle].key > keys[i] ? &high : &low) = middle;
      }
    sum += grid[low].key * grid[low].a + grid[low].b * grid[low].c + grid[low].d * grid[low].e;
  }
  return sum;
}

// Either link is read in the same visit as the key, so the key gains nothing from a column of its own.
// CHECK-DAG: struct node not split: {{.*}}[SplitDoesNotPay]
struct node {
  int key, left, right, count;
  double weight;
};
void *calloc(unsigned long, unsigned long);

static __attribute__((noinline)) void insert(struct node *tree, int key, int k) {
  for (int i = 0;;) {
    struct node *at = &tree[i];
    if (at->key == key) {
      at->count++;
      return;
    }
    i = key < at->key ? at->left : at->right;
    if (!i) {
      if (key < at->key)
        at->left = k;
      else
        at->right = k, at->count--;
      return;
    }
  }
}

double plant(const int *keys, int n) {
  struct node *tree = calloc(n + 1, sizeof *tree);
  for (int k = 1; k <= n; k++) {
    insert(tree, keys[k], k);
    tree[k] = (struct node){keys[k], 0, 0, 1, 0.5 * k};
  }
  double sum = 0;
  for (int i = 0; i <= n; i++)
    sum += tree[i].count * tree[i].weight;
  return sum;
}

// A loop over a member is no longer than that, so its tests at run time are few.
// CHECK-DAG: 'tallies' split
static struct {
  float x, v;
  int used, marks[13];
} tallies[100000];

float tally(int n, int steps, int k) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < tallies[i].used; j++)
      tallies[i].marks[j] += i + j;
  for (int step = 0; step < steps; step++)
    for (int i = 0; i < n; i++)
      tallies[i].x += tallies[i].v;
  tallies[k].used++, tallies[k].v++;
  return tallies[k].x + tallies[k].marks[3];
}

// A loop along a row of cells is no loop over the first member of a cell.
// CHECK-DAG: struct site not split: {{.*}}[SplitDoesNotPay]
// CHECK-DAG: struct moved not split: {{.*}}[SplitDoesNotPay]
struct site {
  float f[9];
};
struct moved {
  float f[9];
};
void *calloc(__SIZE_TYPE__, __SIZE_TYPE__);

float stream(const char *restrict wall, int n, int steps) {
  struct site *before = calloc(n * n, sizeof *before);
  struct moved *after = calloc(n * n, sizeof *after);
  for (int step = 0; step < steps; step++) {
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++) {
        int rows[] = {y * n, (y ? y - 1 : n - 1) * n, (y + 1) % n * n}, columns[] = {x, x ? x - 1 : n - 1, (x + 1) % n};
#pragma unroll
        for (int k = 0; k < 9; k++)
          after[y * n + x].f[k] = before[rows[k / 3] + columns[k % 3]].f[k];
      }
    for (int i = 0; i < n * n; i++)
      if (!wall[i]) {
        float mass = 0;
        for (int k = 0; k < 9; k++)
          mass += after[i].f[k];
        for (int k = 0; k < 9; k++)
          before[i].f[k] = after[i].f[k] + 0.1F * (mass - after[i].f[k]);
      }
  }
  return before[n].f[0];
}
