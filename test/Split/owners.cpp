// An array is split although its owner has other members that go to the library,
// has virtual functions, or is destroyed at exit. It is not split if unknown code
// can get at the owner.
// RUN: sluice-c++ -O2 -flto -DOTHER -c %s -o %t.o
// RUN: %S/Inputs/same-output %t %s %t.o -O2 -flto -fuse-ld=lld --sluice-split-force | FileCheck %s

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#define NOINLINE __attribute__((noinline))
// Each record has a layout of its own, so that the link keeps its name.
#define RECORD(name, n) struct name { int key; float weight; long rest[n]; }
static volatile int length = 50, zero;

template <typename T> static long use(T *rows) {
  long sum = 0;
  for (int i = 0, n = length; i < n; i++)
    rows[i].key = i, rows[i].weight = 2 * i, sum += rows[i / 2].key * rows[i / 3].weight;
  return sum;
}

// Its constructor and destructor are called through aliases.
RECORD(Far, 1);
struct Elsewhere {
  Far *rows;
  Elsewhere();
  ~Elsewhere();
};

#ifdef OTHER
Elsewhere::Elsewhere() : rows(new Far[length]) {}
Elsewhere::~Elsewhere() { printf("%d\n", rows[zero + 7].key), delete[] rows; }
#else
// CHECK-DAG: struct Far split

template <typename T> struct Named {
  char name[16];
  T *rows = new T[length];
  int users = 0;
};

// CHECK-DAG: struct Beside split
RECORD(Beside, 2);
NOINLINE static void text() {
  Named<Beside> owner;
  snprintf(owner.name, sizeof owner.name, "ions-%d", length);
  __atomic_fetch_add(&owner.users, strlen(owner.name), __ATOMIC_RELAXED);
  fwrite(owner.name, 1, strlen(owner.name), stdout);
  printf("%s %d %ld\n", owner.name, owner.users, use(owner.rows));
}

// CHECK-DAG: struct Timed split
RECORD(Timed, 12);
NOINLINE static void results() {
  struct {
    char line[16];
    timespec start;
    Timed *rows = new Timed[length];
    unsigned seed = 7;
    std::string title, unit;
  } owner;
  std::istringstream text("a title that is too long for the string\nnm");
  std::getline(text, owner.title) >> owner.unit;
  clock_gettime(CLOCK_MONOTONIC, &owner.start);
  if (!fgets(owner.line, sizeof owner.line, tmpfile()))
    snprintf(owner.line, sizeof owner.line, "%d\n", rand_r(&owner.seed));
  owner.line[strcspn(owner.line, "\n")] = 0;
  std::cout << owner.line << owner.title << owner.unit << use(owner.rows) << std::endl;
}

// A function that is given a member may find the struct around it.
// CHECK-DAG: {{struct Around|32-byte records}} not split
RECORD(Around, 3);
static int (*volatile unknown)(char *) = [](char *name) {
  return reinterpret_cast<Named<Around> *>(name)->rows[7].key;
};
NOINLINE static void container() {
  Named<Around> owner;
  long sum = use(owner.rows);
  printf("%ld %d\n", sum, unknown(owner.name));
}

// CHECK-DAG: {{struct Printed|40-byte records}} not split
RECORD(Printed, 4);
NOINLINE static void address() {
  Named<Printed> owner, *again;
  char text[32];
  snprintf(text, sizeof text, "%p", (void *)owner.name);
  sscanf(text, "%p", (void **)&again);
  long sum = use(owner.rows);
  printf("%ld %d\n", sum, again->rows[7].key);
}

// CHECK-DAG: {{struct Atomic|48-byte records}} not split
RECORD(Atomic, 5);
NOINLINE static void atomic() {
  Named<Atomic> owner{"atomic"};
  puts(owner.name);
  long sum = use(owner.rows);
  printf("%ld %d\n", sum, __atomic_load_n(&owner.rows, __ATOMIC_ACQUIRE)[7].key);
}

// CHECK-DAG: struct Labelled split
RECORD(Labelled, 6);
struct Species {
  std::string name;
  std::vector<Labelled> rows;
  NOINLINE Species(const std::string &name, int n) : name(name), rows(n) {}
};
NOINLINE static void string() {
  Species owner("ions" + std::to_string(length), length);
  owner.name += zero ? "-" : "+";
  printf("%s %ld %d\n", owner.name.c_str(), use(owner.rows.data()), unknown != nullptr);
}

// Two classes have their arrays at the same offset.
// CHECK-DAG: struct First split
// CHECK-DAG: struct Second split
RECORD(First, 7);
RECORD(Second, 8);
struct Model {
  virtual long run() = 0;
  virtual ~Model() = default;
};
template <typename T> struct With : Model {
  std::vector<T> rows = std::vector<T>(length);
  long spare[sizeof(T)];
  long run() override { return use(rows.data()); }
};
NOINLINE static void virtuals() {
  Model *model = zero ? static_cast<Model *>(new With<First>) : new With<Second>;
  printf("%ld\n", model->run());
  delete model;
}

// The destructor is in the table, and is also called by its name.
// CHECK-DAG: struct Both split
RECORD(Both, 11);
struct Titled : Model {
  std::string name;
  std::vector<Both> rows = std::vector<Both>(length);
  NOINLINE ~Titled() override { printf("%d\n", rows[zero + 7].key); }
  NOINLINE long run() override { return use(rows.data()); }
};
NOINLINE static void titled() {
  Titled owner;
  Model &model = owner;
  owner.name = zero ? "electrons" : "ions";
  printf("%ld %s\n", model.run(), owner.name.c_str());
}

// Unknown code has another object of the class, and so can call its functions.
// CHECK-DAG: struct Twin not split
RECORD(Twin, 9);
static Model *volatile published;
NOINLINE static void twins() {
  Model *own = zero ? nullptr : new With<Twin>;
  published = new With<Twin>;
  printf("%ld %ld\n", own->run(), published->run());
}

// CHECK-DAG: struct Lasting split
RECORD(Lasting, 10);
static struct Global {
  std::vector<Lasting> rows = std::vector<Lasting>(length);
  ~Global() { printf("%d %f\n", rows[zero + 7].key, rows.back().weight); }
} global;

int main() {
  Elsewhere far;
  printf("%ld %ld\n", use(far.rows), use(global.rows.data()));
  text(), results(), container(), address(), atomic(), string(), virtuals(), titled(), twins();
}
#endif
