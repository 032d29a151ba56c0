// While launches are set aside, a library runs a nest and is unloaded. When they
// run before the exit, the report blames the call, not that library's line.
//
// RUN: sluice-cc -O1 -DPLUGIN -shared -fPIC %s -o %t.so && clang -DLOADER -c %s -o %t.o
// RUN: sluice-cc -O1 --sluice-unroll=4 %s %t.o -o %t
// RUN: env SLUICE_DEVICE=cpu SLUICE_REPORT=- PLUGIN=%t.so %t 2>&1 | FileCheck %s

__attribute__((annotate("sluice.harmless"))) void use_plugin(void);

#ifdef LOADER
#include <dlfcn.h>
#include <stdlib.h>

void use_plugin(void) {
  void *library = dlopen(getenv("PLUGIN"), RTLD_NOW);
  ((void (*)(void))dlsym(library, "fill"))();
  dlclose(library);
  exit(0);
}
#else
float cells[100000];
#ifdef PLUGIN
void fill(void) {
#pragma spd offload
  for (int i = 0; i < 100000; i++)
    cells[i] = i;
}
#else
int main(void) {
#pragma spd region
  for (int t = 0; t < 4; t++) {
#pragma spd offload
    for (int i = 0; i < 100000; i++)
      cells[i] += i;
    if (t == 1)
      // CHECK: cascades ended at {{.*}}.c:[[@LINE+1]]: 1, with 2 launches
      use_plugin();
  }
}
#endif
#endif
