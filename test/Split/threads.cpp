// Arrays are followed into OpenMP regions and threads.
// RUN: %S/Inputs/same-output %t %s -O2 -fopenmp --sluice-split-force | FileCheck %s

#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <thread>

#define NOINLINE __attribute__((noinline))
#define RECORD(name) struct name { int key; float weight; long id; }
static volatile int length = 50;

template <typename T> static T *make() { return static_cast<T *>(calloc(length, sizeof(T))); }
template <typename T> static void fill(T *rows, int from, int step) {
  for (int i = from, n = length; i < n; i += step)
    rows[i].key = i, rows[i].weight = 2 * i;
}
template <typename T> static void print(T *rows) {
  long sum = 0;
  for (int i = 0, n = length; i < n; i++)
    sum = sum * 2 + rows[i].key + rows[i].weight + rows[i].id;
  printf("%ld\n", sum);
}

// Other files may call this too, so it is cloned with its region.
// CHECK-DAG: struct Region split
RECORD(Region);
NOINLINE void sweep(Region *rows, int n) {
#pragma omp parallel for num_threads(2) if (n > 9)
  for (int i = 0; i < n; i++)
    rows[i].key += i, rows[i].weight = n;
}
NOINLINE static void region() {
  Region *rows = make<Region>();
  sweep(rows, length), sweep(rows, length / 10), print(rows);
}

// CHECK-DAG: 'local' split into 3 parts, in place
NOINLINE static void onStack() {
  RECORD(Local) local[50] = {};
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 50; i++)
    local[i].key = i, local[i].id = length;
  print(local);
}

// Each call has a block of its own, which cannot record its length.
// CHECK-DAG: struct Fresh split
RECORD(Fresh);
NOINLINE static void fresh(int n) {
  Fresh *rows = new Fresh[n];
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < n; i++)
    rows[i].key = i, rows[i].weight = n, rows[i].id = 1;
  print(rows);
  delete[] rows;
}

// CHECK-DAG: struct Posix split
RECORD(Posix);
struct Job {
  pthread_t id;
  Posix *rows;
  int from;
};
void *work(void *job) { return fill(static_cast<Job *>(job)->rows, static_cast<Job *>(job)->from, 2), nullptr; }
NOINLINE static void posix() {
  Posix *rows = make<Posix>();
  Job jobs[2] = {{{}, rows, 0}, {{}, rows, 1}};
  for (Job &job : jobs)
    pthread_create(&job.id, nullptr, work, &job);
  for (Job &job : jobs)
    pthread_join(job.id, nullptr);
  print(rows);
}

// Each job points into the array. Its block is noted in the job, even a packed one on the heap.
// CHECK-DAG: struct Part split
RECORD(Part);
struct __attribute__((packed)) Slice {
  char step;
  Part *first;
};
NOINLINE static void slices(int n) {
  Part *rows = static_cast<Part *>(calloc(3 * n, sizeof(Part)));
  Slice local[2], *last = static_cast<Slice *>(calloc(1, sizeof(Slice)));
  auto run = [](void *job) -> void * {
    return fill(static_cast<Slice *>(job)->first, 0, static_cast<Slice *>(job)->step), nullptr;
  };
  pthread_t ids[3];
  for (int k = 0; k < length / 25; k++) {
    local[k].first = rows + k * n, local[k].step = k + 1;
    pthread_create(&ids[k], nullptr, run, &local[k]);
  }
  last->first = rows + 2 * n, last->step = 3;
  pthread_create(&ids[2], nullptr, run, last);
  for (pthread_t id : ids)
    pthread_join(id, nullptr);
  print(rows), print(rows + n), print(rows + 2 * n);
  free(last), free(rows);
}

// The array itself is the argument. It must not come back as the result. The
// thread can work out an index only if there is one such array in the run.
// CHECK-DAG: struct Given split
// CHECK-DAG: not split: its address is returned
// CHECK-DAG: struct Sliced split
// CHECK-DAG: struct Moved not split: {{.*}} at an offset that varies
RECORD(Given);
RECORD(Returned);
RECORD(Sliced);
RECORD(Moved);
template <typename T, bool Returns> NOINLINE static void argument(int skipped) {
  T *rows = static_cast<T *>(calloc(length + skipped, sizeof(T)));
  pthread_t id;
  void *result;
  auto run = [](void *rows) { return fill(static_cast<T *>(rows), 0, 1), Returns ? rows : nullptr; };
  pthread_create(&id, nullptr, run, rows + skipped);
  pthread_join(id, &result);
  print(Returns ? static_cast<T *>(result) : rows);
}

// CHECK-DAG: struct Captured split
RECORD(Captured);
NOINLINE static void lambdas() {
  Captured *rows = make<Captured>();
  std::thread even([&] { fill(rows, 0, 2); }), odd([](Captured *rows) { fill(rows, 1, 2); }, rows);
  even.join(), odd.join();
  print(rows);
}

// Inlining makes this region start itself.
// CHECK-DAG: struct Nested split
RECORD(Nested);
void descend(Nested *rows, int depth) {
#pragma omp parallel num_threads(1)
  if (rows[depth].key += depth, rows[depth].id = 1; depth)
    descend(rows, depth - 1);
}
NOINLINE static void nested() {
  Nested *rows = make<Nested>();
  [[clang::noinline]] descend(rows, length / 10);
  print(rows);
}

int main() {
  nested();
  region(), onStack(), fresh(length), fresh(2 * length), posix(), lambdas();
  argument<Given, false>(0), argument<Returned, true>(0), argument<Sliced, false>(length / 9);
  argument<Moved, false>(length / 9), argument<Moved, false>(length / 7);
  slices(length), slices(length + 9);
}
