#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum element { F32, F64, I8, U8, I16, U16, I32, U32, I64, U64 };

/* What one run of a region is given. */
struct run {
  int size[3], steps;
  /* Regions that can make two arrays overlap do so when this is set. */
  int overlap;
};

struct region {
  int number, rank;
  void (*run)(const struct run *);
};
/* Ends with a null `run`. */
extern const struct region regions[];

/* Memory that lies against a guard page. It is hashed after the run, as is adopted memory. */
void *allocate(size_t bytes);
void adopt(void *memory, size_t bytes);
/* Gives random values to `count` elements that are `stride` bytes apart. */
void *fill(void *first, enum element type, size_t count, size_t stride);
void *array(enum element type, size_t count, size_t size);
/* `count` random numbers below `limit`, which may repeat. */
int *indices(size_t count, size_t limit);
/* Pointers to the rows of `cells`. They are not hashed. */
void *rows(void *cells, size_t count, size_t bytes_in_row);

/* Says that the arrays are ready. */
void start_clock(void);

/* Prints which array a pointer points into. */
void note_pointer(const void *pointer);
/* Code that the compiler cannot see: prints a hash of all arrays, and changes one cell. */
void meddle(void);
/* The same, under names that the C library and OpenMP use too. */
void own_random(void) __asm__("random");
double own_timer(void) __asm__("omp_get_wtime");
/* Ends the run by longjmp. */
void jump_out(void);
/* A stream that writes into memory. It is closed after the run. */
FILE *stream_into(void *memory, size_t bytes);
/* The pages that hold these bytes. */
void make_read_only(void *memory, size_t bytes);
enum { MAX_PAGE_BYTES = 1 << 16 };
/* Whether an invalid operation or a division by zero kills the program. */
void set_traps(int on);

#define INLINED static inline __attribute__((always_inline))
#ifdef __x86_64__
#define WITH_FMA __attribute__((target("fma")))
static inline int has_fma(void) { return __builtin_cpu_supports("fma"); }
#else
#define WITH_FMA
static inline int has_fma(void) { return 1; }
#endif

static inline double printable(double x) { return x == x ? x : 0; }
static inline double squeeze(double x) { return x > -2 && x < 2 ? fabs(x) : 0.3; }
static inline int counted(int *calls) { return ++*calls, 1; }
static inline int to_int(double x) { return x > -1e4 && x < 1e4 ? (int)(x * 64) : 0; }
static inline float blend_float(float x, float y) { return x > y ? x - 0.375f * y : y; }
static inline double blend_double(double x, double y) { return x > y ? x - 0.375 * y : y; }

__attribute__((noinline, unused)) static void swap_bytes(void *first, void *second, size_t count) {
  for (unsigned char *a = first, *b = second; count--; a++, b++) {
    const unsigned char old = *a;
    *a = *b;
    *b = old;
  }
}
