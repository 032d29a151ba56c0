// Clauses whose variables have types that a serial loop cannot stand in for.
// RUN: sluice-c++ -O1 -fopenmp -Wall -Rpass=sluice-offload -c %s -o %t.o 2>&1 | FileCheck %s

struct Counter {
  int Value = 3;
};

template <typename Real> Real total(const Real *A, int N) {
  Real Sum = 0;
  // CHECK-DAG: :[[#@LINE+1]]:{{.*}} 'Sum' is reduced in parallel
#pragma spd offload
#pragma omp parallel for reduction(+ : Sum)
  for (int I = 0; I < N; I++)
    Sum += A[I];
  return Sum;
}
template float total(const float *, int);

int refused(int *A, int N) {
  float Bins[2] = {1, 2};
  Counter Last = {7};
  // CHECK-DAG: warning: {{.*}} 'reduction' cannot be taken over
#pragma spd offload
#pragma omp parallel for reduction(+ : Bins)
  for (int I = 0; I < N; I++)
    Bins[A[I] & 1]++;
  // CHECK-DAG: warning: {{.*}} 'lastprivate' cannot be taken over
#pragma spd offload
#pragma omp parallel for lastprivate(Last)
  for (int I = 0; I < N; I++)
    A[I] = Last.Value;
  return int(Bins[0]) + Last.Value;
}
