/* Runs regions at several sizes, and prints a hash of each array after each run.
   Arguments, all optional: how many of the sizes, a scale for the last, the first region.
   Or `time REGION STEPS`, for one run on a large grid, whose seconds go to stderr. */
#include "harness.h"
#include <fenv.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { RUNS = 8, MAX_ARRAYS = 64, GUARD_BYTES = 1 << 20, CPU_SECONDS = 60 };

static struct block {
  unsigned char *start, *mapping;
  size_t bytes, mapped;
  int hashed;
} blocks[MAX_ARRAYS];
static struct series {
  unsigned char *first;
  enum element type;
  size_t count, stride;
} series[MAX_ARRAYS];
static FILE *streams[MAX_ARRAYS];
static int block_count, series_count, stream_count, run_number;
static int is_timed;
static double started;
static jmp_buf end_of_run;
static uint64_t state;

static uint64_t next_random(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state ^ state >> 32;
}

static int between(int low, int high) { return low + (int)(next_random() % (high - low + 1)); }

void adopt(void *memory, size_t bytes) {
  blocks[block_count++] = (struct block){memory, NULL, bytes, 0, 1};
}

/* Runs take turns at which end of an array touches the guard. */
void *allocate(size_t bytes) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE), open = (bytes + page - 1) / page * page;
  const size_t mapped = open + 2 * GUARD_BYTES;
  unsigned char *mapping = mmap(NULL, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED || mprotect(mapping + GUARD_BYTES, open, PROT_READ | PROT_WRITE)) {
    perror("cannot map an array");
    exit(2);
  }
  unsigned char *start = mapping + GUARD_BYTES + (run_number % 2 ? open - bytes : 0);
  blocks[block_count++] = (struct block){start, mapping, bytes, mapped, 1};
  return start;
}

static double random_real(enum element type) {
  const double special[] = {NAN, INFINITY, -INFINITY, 0.0, -0.0, type == F32 ? 1e-40 : 1e-310};
  if (run_number == 4 && between(0, 15) == 0)
    return special[between(0, 5)];
  return (double)(next_random() >> 11) * 0x1p-52 - 0.75;
}

void *fill(void *first, enum element type, size_t count, size_t stride) {
  series[series_count++] = (struct series){first, type, count, stride};
  for (size_t i = 0; i < count; i++) {
    void *cell = (unsigned char *)first + i * stride;
    const uint64_t bits = between(0, 7) ? next_random() : 0;
    if (type == F32)
      *(float *)cell = (float)random_real(type);
    else if (type == F64)
      *(double *)cell = random_real(type);
    else
      memcpy(cell, &bits, 1u << (type - I8) / 2);
  }
  return first;
}

void *array(enum element type, size_t count, size_t size) {
  return fill(allocate(count * size), type, count, size);
}

int *indices(size_t count, size_t limit) {
  int *list = allocate(count * sizeof *list);
  for (size_t i = 0; i < count; i++)
    list[i] = (int)(next_random() % limit);
  return list;
}

void *rows(void *cells, size_t count, size_t bytes_in_row) {
  void **table = allocate(count * sizeof *table);
  blocks[block_count - 1].hashed = 0;
  /* In one run the rows are not evenly spaced. */
  for (size_t i = 0; i < count; i++)
    table[i] = (unsigned char *)cells + (run_number == 5 ? (i + 1) % count : i) * bytes_in_row;
  return table;
}

void note_pointer(const void *pointer) {
  for (int b = 0; b < block_count; b++)
    if ((uintptr_t)pointer - (uintptr_t)blocks[b].start <= blocks[b].bytes)
      printf("points to %d\n", b);
}

/* Sluice does not promise the payload of a NaN. */
static void make_nans_alike(void) {
  for (const struct series *s = series; s < series + series_count; s++)
    for (size_t i = 0; i < s->count; i++) {
      void *cell = s->first + i * s->stride;
      if (s->type == F32 && isnan(*(float *)cell) && *(uint32_t *)cell != 0x7fc00000u)
        *(float *)cell = NAN;
      else if (s->type == F64 && isnan(*(double *)cell) && *(uint64_t *)cell != 0x7ff8ull << 48)
        *(double *)cell = NAN;
    }
}

static void print_hashes(void) {
  make_nans_alike();
  for (const struct block *b = blocks; b < blocks + block_count; b++) {
    uint64_t hash = 0xcbf29ce484222325u;
    for (size_t i = 0; b->hashed && i < b->bytes; i++)
      hash = (hash ^ b->start[i]) * 0x100000001b3u;
    printf("%08x ", (unsigned)(hash ^ hash >> 32));
  }
  printf("\n");
}

/* The clock of the process only moves with the ticks while a time limit is set. */
static double thread_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void start_clock(void) { started = thread_seconds(); }

void meddle(void) {
  if (!is_timed)
    print_hashes();
  if (series[0].count > 1)
    memmove(series[0].first + series[0].count / 2 * series[0].stride, series[0].first,
            series[0].type <= F64 ? 4u << series[0].type : 1);
}

void own_random(void) { meddle(); }
double own_timer(void) { return meddle(), 0; }
void jump_out(void) { longjmp(end_of_run, 1); }
#ifdef OWN_LIBM
/* Halves go up, and not away from zero. */
double round(double x) { return (double)(long)(x + 1024.5) - 1024; }
#endif

FILE *stream_into(void *memory, size_t bytes) {
  return streams[stream_count++] = fmemopen(memory, bytes / 8 * 8, "r+");
}

void make_read_only(void *memory, size_t bytes) {
  const size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
  mprotect((unsigned char *)memory - before, before + bytes, PROT_READ);
}

/* <fenv.h> declares these only under _GNU_SOURCE. */
int feenableexcept(int), fedisableexcept(int);

void set_traps(int on) {
  feclearexcept(FE_ALL_EXCEPT);
  (on ? feenableexcept : fedisableexcept)(FE_INVALID | FE_DIVBYZERO);
}

/* Empty and tiny grids, no steps, one step, special values, overlap, and then larger grids. */
static struct run choose_run(int rank, int scale) {
  static const int largest[3][3] = {{400}, {24, 70}, {9, 10, 37}};
  static const int steps[RUNS][2] = {{1, 3}, {2, 5}, {0, 0},  {1, 1},
                                     {2, 6}, {3, 9}, {4, 12}, {8, 17}};
  struct run run = {{0}, between(steps[run_number][0], steps[run_number][1]), run_number == 5};
  for (int d = 0; d < rank; d++) {
    const int most = largest[rank - 1][d];
    if (run_number < 2)
      run.size[d] = between(run_number, 2 + 3 * run_number);
    else if (run_number < 6)
      run.size[d] = between(4, 5 + most / 4);
    else
      run.size[d] = between(most / 2 + 1, most) * (run_number == RUNS - 1 ? scale : 1);
  }
  if (run_number == 0)
    run.size[between(0, rank - 1)] = 0;
  return run;
}

static void run_once(const struct region *region, struct run run, int cpu_seconds) {
  printf("region %d run %d: size %d %d %d, %d steps\n", region->number, run_number, run.size[0],
         run.size[1], run.size[2], run.steps);
  /* If the run dies, the line above says where. */
  fflush(stdout);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = cpu_seconds}, NULL);
  if (!setjmp(end_of_run))
    region->run(&run);
  if (is_timed)
    fprintf(stderr, "%f\n", thread_seconds() - started + 1e-6);
  while (stream_count)
    fclose(streams[--stream_count]);
  print_hashes();
  for (const struct block *b = blocks; b < blocks + block_count; b++)
    if (b->mapping)
      munmap(b->mapping, b->mapped);
  block_count = series_count = 0;
}

/* About five million cells, so that two arrays of floats are beyond the cache. The time limit ends
   regions whose work grows faster than their grid. */
static void time_region(int number, int steps) {
  static const int sizes[3][3] = {{5000000}, {2100, 2400}, {150, 170, 200}};
  is_timed = 1;
  run_number = RUNS - 1;
  for (const struct region *region = regions; region->run; region++) {
    const int *size = sizes[region->rank - 1];
    if (region->number == number)
      run_once(region, (struct run){{size[0], size[1], size[2]}, steps, 0}, 2 + steps / 4);
  }
}

int main(int argc, char **argv) {
  if (argc == 4 && !strcmp(argv[1], "time")) {
    time_region(atoi(argv[2]), atoi(argv[3]));
    return 0;
  }
  const int runs = argc > 1 ? atoi(argv[1]) : RUNS, scale = argc > 2 ? atoi(argv[2]) : 1;
  const int first = argc > 3 ? atoi(argv[3]) : 0;
  for (const struct region *region = regions; region->run; region++)
    for (run_number = 0; region->number >= first && run_number < runs && run_number < RUNS;
         run_number++) {
      state = (uint64_t)region->number * RUNS + run_number;
      run_once(region, choose_run(region->rank, scale), CPU_SECONDS * scale);
    }
}
