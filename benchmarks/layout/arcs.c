/* Network pricing over calloc'd arrays of arcs and nodes, reached through a struct of
   pointers and walked by pointer. The scan reads state, cost and both ends of each arc and
   the potential of those nodes; the other fields are cold. -DSPLIT selects one array per
   member, with node pointers turned into 64-bit indices. Both print the same checksum. */
#include <stdio.h>
#include <stdlib.h>
#ifndef ARCS
#define ARCS 1000000
#endif
#define NODES (ARCS / 8)
#define ROUNDS (24 * (1000000 / ARCS))
static unsigned long long seed = 1;
static unsigned rnd(void) {
  seed = seed * 6364136223846793005ull + 1442695040888963407ull;
  return (unsigned)(seed >> 33);
}
static void *need(size_t n, size_t size) {
  void *p = calloc(n, size);
  if (!p)
    exit(1);
  return p;
}
#ifdef SPLIT
typedef long node_ref, arc_ref;
struct net {
  long *potential, *supply, *depth, *visits, *parent, *entered;
  char (*name)[32];
  long *cost, *from, *to, *flow, *cap, *first_cost, *stamp;
  int *state;
  node_ref nodes;
  arc_ref arcs;
};
#define M(r, m) g->m[r]
static void allocate(struct net *g) {
#define NEW(m, n) g->m = need(n, sizeof *g->m)
  NEW(potential, NODES);
  NEW(supply, NODES);
  NEW(depth, NODES);
  NEW(visits, NODES);
  NEW(parent, NODES);
  NEW(entered, NODES);
  NEW(name, NODES);
  NEW(cost, ARCS);
  NEW(from, ARCS);
  NEW(to, ARCS);
  NEW(flow, ARCS);
  NEW(cap, ARCS);
  NEW(first_cost, ARCS);
  NEW(stamp, ARCS);
  NEW(state, ARCS);
  g->nodes = g->arcs = 0;
}
#else
typedef struct node *node_ref;
typedef struct arc *arc_ref;
struct node {
  long potential, supply, depth, visits;
  node_ref parent;
  arc_ref entered;
  char name[32];
};
struct arc {
  long cost;
  node_ref from, to;
  int state;
  long flow, cap, first_cost, stamp;
};
struct net {
  node_ref nodes;
  arc_ref arcs;
};
#define M(r, m) (r)->m
static void allocate(struct net *g) {
  g->nodes = need(NODES, sizeof *g->nodes);
  g->arcs = need(ARCS, sizeof *g->arcs);
}
#endif

static __attribute__((noinline)) void build(struct net *g) {
  for (node_ref v = g->nodes; v < g->nodes + NODES; v++) {
    M(v, potential) = rnd() % 1000;
    M(v, supply) = rnd() % 50;
    M(v, parent) = v;
    M(v, entered) = g->arcs;
    M(v, name)[rnd() % 32] = 'n';
  }
  for (arc_ref a = g->arcs; a < g->arcs + ARCS; a++) {
    M(a, from) = g->nodes + (a - g->arcs) / 8;
    M(a, to) = g->nodes + rnd() % NODES;
    M(a, first_cost) = M(a, cost) = rnd() % 1000;
    M(a, cap) = 1 + rnd() % 9;
    M(a, state) = 1;
  }
}
static __attribute__((noinline)) arc_ref price(struct net *g) {
  arc_ref best = g->arcs;
  long low = 0;
  for (arc_ref a = g->arcs, end = g->arcs + ARCS; a < end; a++)
    if (M(a, state)) {
      long c = M(a, cost) - M(M(a, from), potential) + M(M(a, to), potential);
      if (c < low) {
        low = c;
        best = a;
      }
    }
  return best;
}
static __attribute__((noinline)) void pivot(struct net *g, arc_ref a, int round) {
  node_ref u = M(a, from), v = M(a, to);
  M(a, state) = 0;
  M(a, flow) = M(a, cap);
  M(a, stamp) = round;
  M(v, potential) = M(u, potential) - M(a, cost);
  M(v, parent) = u;
  M(v, entered) = a;
  M(v, depth) = M(u, depth) + 1;
  M(v, visits)++;
  M(u, supply) -= M(a, flow);
}
int main(void) {
  struct net net, *g = &net;
  allocate(g);
  build(g);
  for (int r = 1; r <= ROUNDS; r++)
    pivot(g, price(g), r);
  unsigned long long sum = 0;
  for (arc_ref a = g->arcs; a < g->arcs + ARCS; a++)
    sum = sum * 31 + M(a, flow) * M(a, first_cost) + M(a, stamp);
  for (node_ref v = g->nodes; v < g->nodes + NODES; v++)
    sum = sum * 31 + M(v, potential) + M(v, supply) + M(v, depth) + M(v, visits) +
          (M(v, parent) - g->nodes) + (M(v, entered) - g->arcs) + M(v, name)[sum & 31];
  printf("%016llx\n", sum);
}
