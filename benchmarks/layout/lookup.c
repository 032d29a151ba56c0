/* A case where splitting loses: random access to a large table, using every member of the
   chosen 32-byte record. -DSPLIT selects one array per member. Both print the same checksum. */
#include <stdio.h>
#define N (1 << 21)
#define VISITS 6000000
#ifdef SPLIT
static unsigned key[N], hits[N], owner[N], stamp[N];
static float low[N], high[N], total[N], last[N];
#define A(i, m) m[i]
#else
static struct account {
  unsigned key, hits, owner, stamp;
  float low, high, total, last;
} table[N];
#define A(i, m) table[i].m
#endif
int main(void) {
  for (unsigned i = 0; i < N; i++) {
    A(i, key) = i * 7;
    A(i, owner) = i & 1023;
    A(i, low) = 1e6f;
  }
  unsigned long long s = 1, sum = 0;
  for (unsigned t = 0; t < VISITS; t++) {
    s = s * 6364136223846793005ull + 1442695040888963407ull;
    unsigned i = (unsigned)(s >> 40) & (N - 1);
    float v = (float)(s >> 20 & 255);
    sum += A(i, key) + A(i, owner) + A(i, stamp) + (unsigned)A(i, last);
    A(i, hits)++;
    A(i, stamp) = t;
    A(i, total) += v;
    A(i, last) = v;
    A(i, low) = v < A(i, low) ? v : A(i, low);
    A(i, high) = v > A(i, high) ? v : A(i, high);
  }
  for (unsigned i = 0; i < N; i++)
    sum = sum * 31 + A(i, hits) + (unsigned)(A(i, low) + A(i, high) + A(i, total));
  printf("%016llx\n", sum);
}
