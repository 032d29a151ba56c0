// A profile tells which of two loops matters.
// RUN: clang -O2 -fprofile-generate %s -o %t
// RUN: env LLVM_PROFILE_FILE=%t.scan.raw %t 20 1 && llvm-profdata merge %t.scan.raw -o %t.scan
// RUN: env LLVM_PROFILE_FILE=%t.probe.raw %t 1 2000000 && llvm-profdata merge %t.probe.raw -o %t.probe
// RUN: sluice-cc -O2 -c %s -o %t.o -fprofile-use=%t.scan -Rpass=sluice 2>&1 | FileCheck %s --check-prefix=SCAN
// RUN: sluice-cc -O2 -c %s -o %t.o -fprofile-use=%t.probe -Rpass-missed=sluice 2>&1 | FileCheck %s --check-prefix=PROBE
// SCAN: 'table' split
// PROBE: 'table' not split: {{.*}}[SplitDoesNotPay]

int atoi(const char *);
enum { N = 1 << 16 };
static struct {
  long a, b, c, d, e, f, g, h;
} table[N];

int main(int argc, char **argv) {
  unsigned long sum = 0;
  for (int scans = atoi(argv[1]); scans--;)
    for (int i = 0; i < N; i++)
      sum += table[i].a++;
  for (int probes = atoi(argv[2]); probes--;) {
    __typeof__(table[0]) *p = &table[(sum = sum * 69069 + 1) % N];
    sum += p->a++ + p->b++ + p->c++ + p->d++ + p->e++ + p->f++ + p->g++ + p->h++;
  }
  return sum == 1;
}
