// The markers cause no warning, and the program means what it did.
// DEFINE: %{all} = -Weverything -Werror -Wno-unsafe-buffer-usage -Wno-c++98-compat -Wno-c++-keyword
// RUN: sluice-cc %{all} -fsyntax-only %s
// RUN: sluice-cc %{all} -fsyntax-only -fopenmp -DOPENMP %s
// RUN: sluice-c++ %{all} -fsyntax-only -fopenmp -DOPENMP -x c++ %s
// RUN: sluice-cc -w -fopenmp -DOPENMP -g -fprofile-instr-generate -fcoverage-mapping \
// RUN:   %frontend %s | opt -passes=verify -disable-output
// RUN: clang -w -fpass-plugin=%plugin -Xclang -disable-llvm-passes %s -o %t && %t

static int dangling_else(int c, int *a) {
  int i;
  if (c)
#pragma spd offload
    for (i = 0; i < 4; i++)
      a[i] = 1;
  if (c)
#pragma spd offload
    for (i = 0; i < 4; i++)
      a[i] += 1;
  else
    a[3] = 7;
  return a[3];
}

static int assigns_inside(int n) {
  int result;
#pragma spd region
  { result = n; }
  return result;
}

static int returns_inside(int n) {
#pragma spd region
  { return n; }
}

static int breaks_out(void) {
  int t;
  for (t = 0; t < 9; t++)
#pragma spd region
  {
    if (t == 3)
      break;
  }
  return t;
}

static int private_copies(int *a, int scale) {
  int i, x;
#pragma spd offload
#ifdef OPENMP
#pragma omp parallel for private(x) firstprivate(scale)
#endif
  for (i = 0; i < 4; i++) {
    x = a[i] * scale;
    a[i] = x;
  }
  return a[3];
}

int main(void) {
  int a[4] = {0, 0, 0, 0};
  return dangling_else(1, a) != 2 || dangling_else(0, a) != 7 ||
         assigns_inside(5) != 5 || returns_inside(6) != 6 ||
         breaks_out() != 3 || private_copies(a, 2) != 14;
}
