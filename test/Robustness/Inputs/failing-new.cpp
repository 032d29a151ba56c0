// Makes the program's Nth `new` fail, for FAIL_AT=N; with FAIL_FOR_GOOD, also all later ones.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <new>

static std::atomic<long> Count;

void *operator new(size_t Size) {
  long First = atol(getenv("FAIL_AT")), Own = ++Count;
  if (Own == First)
    fputs("a new has failed\n", stderr);
  if (Own == First || (Own > First && *getenv("FAIL_FOR_GOOD")))
    throw std::bad_alloc();
  return malloc(Size);
}

void operator delete(void *Memory) noexcept { free(Memory); }
