// What threads write comes no closer together than a cache line.
// RUN: sluice-cc -O3 -fopenmp -c %s -o %t.o -Rpass=sluice-split -Rpass-missed=sluice-split 2>&1 | FileCheck %s

int printf(const char *, ...), omp_get_thread_num(void), work(int);

// CHECK-DAG: 'own' not split: {{.*}}[SplitDoesNotPay]
// CHECK-DAG: 'counters' not split: {{.*}}[SplitDoesNotPay]
// CHECK-DAG: 'swept' split into
// CHECK-DAG: 'large' split into 2 parts
static struct {
  long sum, padding[7];
} own[100000], counters[100000], swept[100000];
static struct {
  long sum, rest[15], hits;
} large[100000];

long count(int n) {
#pragma omp parallel
  {
    int me = omp_get_thread_num();
#pragma omp for
    for (int i = 0; i < n; i++) {
      own[me].sum += work(i);
      swept[i].sum += work(i);
    }
  }
  __atomic_fetch_add(&counters[work(0)].sum, 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(&large[work(1)].hits, 1, __ATOMIC_RELAXED);
  long sum = 0;
  for (int i = 0; i < n; i++)
    sum += own[i].sum + counters[i].sum + swept[i].sum + large[i].sum;
  return sum;
}

// However a thread finds its slot, the padding stays.
// CHECK-DAG: 'asked' not split: {{.*}}[SplitDoesNotPay]
// CHECK-DAG: 'dealt' not split: {{.*}}[SplitDoesNotPay]
// CHECK-DAG: 'strided' not split: {{.*}}[SplitDoesNotPay]
static struct {
  long sum, padding[7];
} asked[100000], dealt[100000], strided[100000];

long find(int n, int slots, int threads) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    asked[omp_get_thread_num()].sum += work(i);
#pragma omp parallel for
  for (int t = 0; t < slots; t++)
    for (int i = t; i < n; i += slots)
      dealt[t].sum += work(i);
#pragma omp parallel
  for (int i = 0; i < n; i++)
    for (int t = omp_get_thread_num(); t < slots; t += threads)
      strided[t].sum += work(i);
  long sum = 0;
  for (int t = 0; t < slots; t++)
    sum += asked[t].sum + dealt[t].sum + strided[t].sum;
  return sum;
}
