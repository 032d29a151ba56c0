// A debugger prints a split variable as the struct that it was.
// REQUIRES: gdb
// RUN: sluice-cc -O2 -g --sluice-split-force %s -o %t -Rpass=sluice-split 2>&1 | FileCheck %s --check-prefix=SPLIT
// RUN: gdb -nx -batch -ex 'break stop' -ex run -ex up -ex 'print s' -ex 'print pairs' -ex 'print table' %t \
// RUN:   | FileCheck %s
// SPLIT-COUNT-3: split into
// CHECK: = {count = 41, cell = {0, 7, 0, 0}, scale = 3}
// CHECK: = {{[{][{]}}key = 0, tag = 0}, {key = 5, tag = 6}}
// CHECK: = {{[{][{]}}key = 1, tag = 2}, {key = 3, tag = 9}}

struct pair {
  int key;
  short tag;
};
static struct pair table[2] = {{1, 2}, {3, 4}};
static volatile int one = 1, three = 3, forty_one = 41;
__attribute__((noinline)) void stop(void) { one = 1; }

int main(void) {
  struct {
    int count, cell[4];
    int scale;
  } s = {forty_one, {0}, three};
  struct pair pairs[2] = {0};
  s.cell[one] = 7;
  pairs[one] = (struct pair){5, 6};
  table[one].tag = 9;
  stop();
  one = s.count;
  one = s.scale;
  one = 1;
  return s.cell[one] + pairs[one].key + pairs[one].tag + table[one].key + table[one].tag;
}
