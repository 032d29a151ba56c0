// A region waits for nothing that the original does not wait for.
//
// RUN: sluice-cc -O1 --sluice-tile=8,4 %s -o %t
// RUN: env SLUICE_DEVICE=cpu OMP_NUM_THREADS=2 OMP_PLACES=cores %t | FileCheck %s
// RUN: env SLUICE_DEVICE=cpu SLUICE_REPORT=- %t 2>&1 | FileCheck %s --check-prefix=REPORT

#define _GNU_SOURCE
#include "Inputs/solve.h"
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

static float cells[4096];

// It holds the list of streams while it waits for stdout.
static void *flush_all(void *unused) { return fflush(NULL), unused; }

static void print_under_lock(void) {
  pthread_t thread;
  flockfile(stdout);
  pthread_create(&thread, NULL, flush_all, NULL), usleep(100000);
  // CHECK: step 1
#pragma spd region
  for (int t = 0; t < 2; t++) {
#pragma spd offload
    for (int k = 0; k < 4096; k++)
      cells[k] += 1;
    printf("step %d\n", t);
  }
  show();
  funlockfile(stdout), pthread_join(thread, NULL);
}

static void fork_without_handlers(void) {
  int status;
  if (!_Fork())
    alarm(100), pthread_exit(NULL);
  // CHECK: child: 0
  wait(&status), printf("child: %d\n", status);
}

static sem_t is_held;

static void *run_under_lock(void *unused) {
  flockfile(stderr), sem_post(&is_held), usleep(200000);
#pragma spd offload
  for (int k = 0; k < 4096; k++)
    cells[k] += 1;
  return funlockfile(stderr), unused;
}

// The report waits for stderr, whose holder has yet to count a launch.
// REPORT: region {{.*}} launches fallbacks
static void exit_under_lock(void) {
  pthread_t thread;
  sem_init(&is_held, 0, 0);
  pthread_create(&thread, NULL, run_under_lock, NULL), sem_wait(&is_held);
}

int main(void) {
  alarm(100);
  print_under_lock();
  fork_without_handlers();
  exit_under_lock();
}
