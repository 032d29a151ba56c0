// The advice for an object that is not split gets it split.
// RUN: %follow --cases=%s --then='split into' \
// RUN:   sluice-c++ -O2 -fPIC -S -emit-llvm %s -o %t -Rpass=sluice-split -Rpass-missed=sluice-split [[:-DFIXED]]

#include "Inputs/fix.h"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SPLIT __attribute__((annotate("sluice.split")))
#define NOINLINE __attribute__((noinline))
#define WALK(p) EACH(i) p[i].x += p[i ^ 1].id++

enum { n = 4096 };
struct Cell {
  float x;
  int cold[6], id;
};

// Case PassedToUnknownCode
void show(Cell *);
void shows(int k, Cell *copy) {
  SPLIT static Cell cells[n];
  WALK(cells);
  FIX((show(cells + k);), (*copy = cells[k]; show(copy);))
}

// Case PassedToReplaceableCode
FIX((), (static)) NOINLINE void advance(Cell *cells) { WALK(cells); }
float advances(int k) {
  SPLIT static Cell cells[n];
  advance(cells);
  return cells[k].x;
}

// Case AddressEscapes
extern Cell *published;
void publishes(int k) {
  SPLIT static Cell cells[n];
  WALK(cells);
  FIX((published = cells + k;), (*published = cells[k];))
}

// Case AddressAsInteger
long numbers(int k) {
  SPLIT static Cell cells[n];
  WALK(cells);
  return FIX((uintptr_t(cells + k) / sizeof(Cell) % 3), (k % 3));
}

// Case AddressInAssembly
void assembles(int k, Cell *copy) {
  SPLIT static Cell cells[n];
  WALK(cells);
  *copy = cells[k];
  __asm__ volatile("" ::"r"(FIX((cells + k), (copy))) : "memory");
}

// Case VolatileOrAtomicMember
void counts(int k) {
  SPLIT static Cell cells[n];
  static int hits[n];
  WALK(cells);
  *(volatile int *)(FIX((cells[k].cold), (hits + k))) = 1;
}

// Case VisibleOutside
SPLIT FIX((), (static)) Cell everybodys[n];
void shares() { WALK(everybodys); }

// Case OffsetCrossesMembers
int crosses(int k, long m) {
  SPLIT static Cell cells[n];
  WALK(cells);
  return FIX((*(int *)((char *)cells + m)), (cells[k].cold[m]));
}

// Case UnionOverlay
FIX((union), (struct)) Either {
  struct {
    float x;
    int id;
  };
  double both;
};
double overlays(int k) {
  SPLIT static Either cells[n];
  WALK(cells);
  return cells[k].both++;
}

// Case AccessOutsideObject
int overruns() {
  SPLIT static Cell cells[n];
  WALK(cells);
  return (cells + FIX((n), (n - 1)))->id++;
}

// Case MixedPointers
float mixes(Cell *theirs, int k) {
  SPLIT static Cell cells[n];
  Cell *either = k ? cells : theirs;
  FIX((WALK(either);), (if (k) WALK(cells); else WALK(theirs);))
  return cells[k].x++;
}

// Case ElementPointerStored
static FIX((Cell *), (int)) cursors[200];
static NOINLINE float peek(Cell *cells, int k) { return FIX((cursors[k]->x), (cells[cursors[k]].x)); }
float points(int k) {
  SPLIT Cell *cells = (Cell *)calloc(n, sizeof(Cell));
  WALK(cells);
  cursors[k & 1] = FIX((cells + k), (k));
  float x = peek(cells, k % 2);
  free(cells);
  return x;
}

// Case IrregularCopy
void shifts() {
  SPLIT static Cell cells[n];
  WALK(cells);
  memmove(cells, FIX((&cells[0].cold), (cells + 1)), n / 2 * sizeof(Cell));
}

// Case SplitDoesNotPay
struct Pair {
  float x;
  int id;
};
float uses_all(int k) {
  FIX((), (SPLIT)) static Pair pairs[n];
  pairs[k].x += pairs[k].id++;
  return pairs[k].x;
}

// Case SplitDeclined
void declines() {
  FIX((__attribute__((annotate("sluice.nosplit")))), (SPLIT)) static Cell cells[n];
  WALK(cells);
}

// Case InstrumentedCode
SPLIT static Cell watched[n];
FIX((__attribute__((optnone))), ()) NOINLINE void debugs() { WALK(watched); }

// Case BlockWouldGrow
static Cell *lists[300];
static NOINLINE void walk(int which) { WALK(lists[which]); }
float lists_of_cells(int size, int which) {
  for (Cell *&list : lists) {
    SPLIT Cell *block = FIX((new Cell[size]()), ((Cell *)calloc(size, sizeof(Cell))));
    list = block;
  }
  walk(which);
  return lists[which][1].x;
}

// Case InTailCycle
static int pong(Cell *cell, int left);
static NOINLINE int ping(Cell *cell, int left) {
  FIX((return left ? pong(cell + cell->id++, left - 1) : cell->x;),
      (while (left--) cell += cell->id++; return cell->x;))
}
static NOINLINE int pong(Cell *cell, int left) { return ping(cell + cell->id--, left); }
int rallies(int k) {
  SPLIT static Cell cells[n];
  WALK(cells);
  return ping(cells + k, k) + 1;
}

// Case ComparedAcrossRealloc
float grows(int k, int *moves) {
  SPLIT Cell *cells = (Cell *)calloc(n + k, sizeof(Cell));
  WALK(cells);
  Cell *moved = (Cell *)realloc(cells, (n + 2 * k) * sizeof(Cell));
  FIX((if (moved != cells) cells = moved, ++*moves;), (cells = moved;))
  return cells[k].x + cells[k].id;
}

// Case MaskedAccessMayBeNull
typedef bool Mask __attribute__((ext_vector_type(4)));
typedef int Lanes __attribute__((ext_vector_type(4)));
static Cell *tables[3];
void makes_table(int size, int which) {
  SPLIT Cell *block = (Cell *)calloc(size, sizeof(Cell));
  WALK(block);
  tables[which] = block;
}
Lanes masks(int which, int k, Mask lanes) {
  int *cold = tables[which][k].cold;
  return FIX((__builtin_masked_load(lanes, cold)), (Lanes{cold[0], cold[1], cold[2], cold[3]}));
}
