/* Runs one of several programs, or all but the cascades. The SYCL compiler is slow to start, so
   they are linked into one. */
#include <string.h>

int general(void), operations(void), cascades(int, char **), zones(int, char **);

int main(int argc, char **argv) {
  if (argc == 1)
    return general(), operations(), 0;
  (strcmp(argv[1], "zones") ? cascades : zones)(argc - 1, argv + 1);
}
