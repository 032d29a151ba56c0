// The thread that starts the GPU does not disturb the program.
// DEFINE: %{build} = sluice-cc -O1 --sluice-targets=cpu,cuda --sluice-unroll=1 %s -o %t
// DEFINE: %{run} = rm -f %t.mark && env STANDIN_ARCH=none STANDIN_SLOW=%t.mark OMP_NUM_THREADS=1 \
// DEFINE:   %t %t.mark

// A fork waits for it, and so does an exit by any thread.
// RUN: %{build} -DTHEN=forks
// RUN: %{run} && grep other %t.mark
// RUN: %{build} -DTHEN=exits
// RUN: %{run} && grep other %t.mark

// Exit handlers get their signals, though the last thread is not the program's.
// RUN: %{build} -DTHEN=leaves
// RUN: %{run}

// It is not made if the program may change the environment, or has its own allocator.
// RUN: %{build} -DTHEN=sets_variable -DSETENV
// RUN: %{run}
// RUN: %{build} -DTHEN=is_alone -DMALLOC
// RUN: %{run}
// RUN: %{build} -DTHEN=is_alone -DNEW -rdynamic
// RUN: %{run}

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef THEN
#define THEN is_alone
#endif

enum { CELLS = 1 << 19 };

static const char *mark;

void is_alone(void) {
  struct stat file;
  exit(stat(mark, &file) || !file.st_size);
}

void forks(void) {
  int status = 0;
  if (!fork())
    is_alone();
  exit(wait(&status) < 0 || status);
}

static void *quit(void *unused) { exit(0); }

void exits(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, quit, NULL);
  pthread_join(thread, NULL);
}

static void succeed(int number) { _exit(0); }

static void signal_self(void) {
  signal(SIGUSR1, succeed);
  raise(SIGUSR1);
  _exit(4);
}

void leaves(void) {
  atexit(signal_self);
  pthread_exit(NULL);
}

#ifdef SETENV
void sets_variable(void) {
  setenv("STEP", "1", 1);
  is_alone();
}
#endif

#ifdef MALLOC
void *__libc_malloc(size_t);
void *malloc(size_t size) { return __libc_malloc(size); }
#endif

#ifdef NEW
// An operator new for one thread, which a driver in C++ calls too.
void *operator_new(size_t) __asm__("_Znwm");
void *operator_new(size_t size) {
  if (syscall(SYS_gettid) != getpid())
    _exit(3);
  return malloc(size);
}
#endif

int main(int argc, char **argv) {
  float *cells = calloc(CELLS, sizeof *cells);
  mark = argv[1];
#pragma spd region
  for (unsigned t = 1; t < 2000000000; t++) {
#pragma spd offload
    for (int i = 0; i < CELLS; i++)
      cells[i] = 1 / (1 + 2 / (1 + 3 / (1 + 4 / (1 + cells[i]))));
    if (!access(argv[1], F_OK))
      THEN();
  }
  return cells[0] < 0;
}
