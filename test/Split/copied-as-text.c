// A string that starts in a pointer carries its bytes. One that starts in a name does not.
// RUN: %S/Inputs/same-output %t %s -O2 --sluice-split-force | FileCheck %s
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile int one = 1;

#define CASE(name, copy)                                                       \
  struct name {                                                                \
    int x, y, z;                                                               \
  };                                                                           \
  static __attribute__((noinline)) int name(void) {                            \
    struct {                                                                   \
      char text[8];                                                            \
      struct name *items;                                                      \
    } from = {"from", 0}, to = {"to", 0};                                      \
    from.items = malloc(sizeof(struct name) * 40 * one);                       \
    for (int i = 0; i < 40 * one; i++)                                         \
      from.items[i] = (struct name){i, i + 100, -i};                           \
    copy;                                                                      \
    return to.items[one].y + from.items[one].z + to.text[one];                 \
  }

// CHECK-DAG: heap array of struct bytes not split: {{.*}}read as data
CASE(bytes, for (size_t i = 0; i < sizeof from * one; i++) strncpy((char *)&to + i, (char *)&from + i, one))

// CHECK-DAG: heap array of struct named split
CASE(named, strncpy(to.text, from.text, one); to.items = from.items)

int main(void) { printf("%d %d\n", bytes(), named()); }
