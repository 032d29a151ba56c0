// The program resets the GPU between regions, as cudaDeviceReset does, and a thread ends after that.
// RUN: %gpu-build %t --sluice-targets=cuda %s
// RUN: %gpu-run cuda %t | FileCheck %s --implicit-check-not=cpu_launches
// CHECK: "device": "cuda", "launches": 3, "fallbacks": 0, "reason": "",

// A GPU with only one context loses ours, and the CPU goes on.
// RUN: env STANDIN_EXCLUSIVE=1 %gpu-run cuda %t | FileCheck %s --check-prefix=EXCLUSIVE
// EXCLUSIVE: "reason": "cuda: the program has reset the GPU, {{.*}} "bytes_from_device": 4000

// It does so inside a region too, while a hidden array is in use.
// RUN: %gpu-run cuda %t inside | FileCheck %s --check-prefix=KEPT --implicit-check-not=cpu_launches
// KEPT: "device": "cuda", {{.*}} "bytes_from_device": 400{{[04]}},
// RUN: env STANDIN_EXCLUSIVE=1 %gpu-run cuda %t inside | FileCheck %s --check-prefix=EXCLUSIVE

// Or while all arrays are hidden.
// RUN: %gpu-run cuda %t all hidden | FileCheck %s --check-prefix=KEPT --implicit-check-not=cpu_launches
// RUN: env STANDIN_EXCLUSIVE=1 %gpu-run cuda %t all hidden | FileCheck %s --check-prefix=EXCLUSIVE

#include "Inputs/grids.h"
#include <dlfcn.h>
#include <pthread.h>

enum { N = 1000 };

static void reset(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  void *primary;
  if (driver && (((int (*)(void **, int))dlsym(driver, "cuDevicePrimaryCtxRetain"))(&primary, 0) ||
                 ((int (*)(int))dlsym(driver, "cuDevicePrimaryCtxReset_v2"))(0)))
    abort();
}

static void *work(void *argument) {
  float *a = argument;
  for (int round = 0; round < 3; round++) {
#pragma spd offload
    for (int i = 0; i < N; i++)
      a[i] = a[i] * 0.75f + 1;
    reset();
  }
  return NULL;
}

void (*unknown)(void) = reset;

void inside(const float *exposed) {
  float *hidden = calloc(N, sizeof *hidden);
#pragma spd region
  for (int t = 0; t < 3; t++) {
#pragma spd offload
    for (int i = 0; i < N; i++)
      hidden[i] = hidden[i] * 0.5f + exposed[i];
    unknown();
  }
  printf("%a\n", hidden[5]);
}

void all_hidden(void) {
  float *hidden = calloc(N, sizeof *hidden);
#pragma spd region
  for (int t = 0; t < 4; t++) {
#pragma spd offload
    for (int i = 0; i < N; i++)
      hidden[i] = hidden[i] * 0.5f + (float)(i + t);
    // The test makes the launches run, and leaves their results on the device.
    if (t == 1 && hidden[7] > 0)
      unknown();
  }
  printf("%a\n", hidden[5]);
}

int main(int argc, char **argv) {
  float *a = floats(N, 1);
  if (argc > 1) {
    argc > 2 ? all_hidden() : inside(a);
    return 0;
  }
  pthread_t thread;
  if (pthread_create(&thread, NULL, work, a) || pthread_join(thread, NULL))
    abort();
  SHOW(a, N);
}
