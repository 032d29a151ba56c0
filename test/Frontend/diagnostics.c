// A misplaced or misspelt pragma gets a warning at its place, and no more.
// RUN: sluice-cc -fsyntax-only -Xclang -verify %s
// RUN: sluice-c++ -fsyntax-only -Xclang -verify -x c++ -fopenmp %s
// RUN: not sluice-cc -fsyntax-only -Werror=pass-failed %s

// expected-warning@+1 {{pragma ignored: '#pragma spd region' is not followed by a loop or a block [MisplacedRegion]; put it}}
#pragma spd region
void body(void)
// expected-warning@+1 {{[MisplacedRegion]}}
#pragma spd region
{
}

int table[] =
// expected-warning@+1 {{[MisplacedRegion]}}
#pragma spd region
    {1, 2};

void misplaced(float *a) {
// expected-warning@+1 {{[MisplacedOffload]}}
#pragma spd offload
  { a[0] = 1; }
// expected-warning@+1 {{[MisplacedRegion]}}
#pragma spd region
  int n = 1;
  a[n] = 2;
// expected-warning@+1 {{[MisplacedOffload]}}
#pragma spd offload
}

void misspelt(float *a) {
// expected-warning@+1 {{'#pragma spd ofload' is not a pragma of Sluice [UnknownPragma]; write '#pragma spd offload'}}
#pragma spd ofload
// expected-warning@+1 {{'#pragma sdp region' is not a pragma of Sluice [UnknownPragma]; write '#pragma spd region'}}
#pragma sdp region
// expected-warning@+1 {{'#pragma spd' is not a pragma of Sluice [UnknownPragma]; write '#pragma spd region' or}}
#pragma spd
  for (int i = 0; i < 4; i++)
    a[i] = 0;
}

void clauses(float *in, float *out) {
// expected-warning-re@+4 {{[VectorLengthClause]{{.*}}-sluice-vector-length=N}}
// expected-warning-re@+4 {{[UnrollCountClause]{{.*}}-sluice-unroll=N}}
// expected-warning-re@+3 {{[ConnectClause]{{.*}}copy-back}}
// expected-warning@+2 {{[UnknownClause]; remove 'fast'}}
#pragma spd offload vector_length(4) \
    unroll_count((2)) connect(in:out) fast
  for (int i = 0; i < 4; i++)
    out[i] = in[i];
}

// expected-warning@Inputs/ends-with-pragma.h:1 {{[MisplacedOffload]}}
#include "Inputs/ends-with-pragma.h"
int last;
// expected-warning@+1 {{[MisplacedRegion]}}
#pragma spd region
