// A std::vector that grows is split if its owner is created once, or can be made larger. The cost model is on.
// RUN: %S/Inputs/same-output %t %s -O2 | FileCheck %s --implicit-check-not=stl_vector.h
// The link merges these structs, and inlining gives their arrays the library's names.
// RUN: %S/Inputs/same-output %t %s -O3 -g -flto -fuse-ld=lld | FileCheck %s --implicit-check-not="'__" --implicit-check-not=" 0-byte"

#include <cstdio>
#include <sstream>
#include <vector>

#define NOINLINE __attribute__((noinline))
#define RECORD(name)                                                           \
  struct name {                                                                \
    float x, speed;                                                            \
    double cold[7];                                                            \
  }
static volatile int length = 3000, steps = 9;

namespace {
template <typename T> NOINLINE void grow(std::vector<T> &v, int n) {
  for (int i = 0; i < n; i++)
    v.push_back({1.F * i, 2, {0, 0.5 * i}});
}
template <typename T> NOINLINE void run(std::vector<T> &v) {
  for (int step = steps; step--;)
    for (T &each : v)
      each.x += each.speed;
  std::printf("%zu %g %g %g\n", v.capacity(), v[steps].x, v.back().x, v[length / 2].cold[1]);
}

// CHECK-DAG: growing-vectors.cpp:{{.*}} struct {{.*}}Global{{,?}} split
RECORD(Global);
std::vector<Global> global;

// CHECK-DAG: struct {{.*}}Member{{,?}} split
RECORD(Member);
struct World {
  std::vector<int> ids;
  std::vector<Member> bodies;
};

// One function grows either.
// CHECK-DAG: struct {{.*}}Twin{{,?}} split
RECORD(Twin);
std::vector<Twin> left, right;

// Each level has an owner of its own.
// CHECK-DAG: struct {{.*}}Nested{{,?}} split
RECORD(Nested);
NOINLINE void nest(int depth) {
  std::vector<Nested> own;
  grow(own, length * depth);
  if (depth > 1)
    nest(depth - 1);
  run(own);
}

// Two kinds of arrays widen one owner, and only one of them has a larger owner too.
// CHECK-DAG: struct {{.*}}Ion{{,?}} split
// CHECK-DAG: struct {{.*}}Atom{{,?}} split
RECORD(Ion);
RECORD(Atom);
struct Species {
  std::vector<Ion> ions;
  std::vector<Atom> atoms;
};
NOINLINE void mix(int n) {
  Species few[3], one;
  std::vector<Ion> spare;
  for (int i = 0; i < steps / 3; i++)
    grow(few[i].atoms, n + i);
  grow(one.atoms, n), grow(one.ions, n + 1), grow(spare, 2 * n);
  one.ions.swap(spare);
  for (int i = 0; i < steps / 3; i++)
    run(few[i].atoms);
  run(one.atoms), run(one.ions), run(spare);
}

// An owner from new cannot be made larger.
// CHECK-DAG: struct {{.*}}Boxed{{,?}} not split: {{.*}}[ElementPointerStored]
RECORD(Boxed);
NOINLINE void box(int n) {
  auto *own = new std::vector<Boxed>;
  grow(*own, n), run(*own);
  delete own;
}

// CHECK-DAG: struct {{.*}}Parsed{{,?}} split
RECORD(Parsed);
NOINLINE void parse() {
  std::vector<Parsed> rows(length);
  std::istringstream text("5 6.5 7 8.5 bad");
  for (Parsed &row : rows)
    text >> row.speed >> row.cold[1];
  run(rows);
  std::printf("%g %g\n", rows[steps / 9].x, rows[steps / 9].cold[1]);
}
} // namespace

int main() {
  auto *world = new World;
  for (int round = 1; round < steps / 2; round++) {
    grow(global, length);
    run(global);
    grow(world->bodies, length * round);
    world->ids.push_back(round);
    run(world->bodies);
    grow(left, length * round), grow(right, length);
    run(left), run(right);
  }
  delete world;
  nest(steps / 3);
  mix(length), mix(length + 9), box(length), box(length + 9);
  parse();
}
