// Advice that changes the command line, or what is built with it.
// DEFINE: %{build} = sluice-cc -O1 -S -emit-llvm %s -o %t -Rpass=sluice-offload -Rpass-missed=sluice-offload
// DEFINE: %{offloads} = --then='nest offloaded' %{build}
//
// RUN: rm -rf %t.* && touch %t.file
// RUN: %follow --reasons=UnsupportedHost %{offloads} [[-m32:]]
// RUN: %follow --reasons=BadOption %{offloads} --sluice-unroll=[[99:4]]
// RUN: %follow --reasons=CannotWrite,UnknownArchitecture,OwnAllocator %{offloads} [[-DOWN_FREE:]] \
// RUN:   --sluice-emit-dir=%t.[[file:folder]]/out --sluice-targets=cuda --sluice-cuda-arch=[[sm_35:sm_70]]
// RUN: %follow --reasons=VectorLibrary %{offloads} -DCALL=expf -fno-math-errno -fveclib=libmvec [[:-fapprox-func]]
//
// RUN: %follow --reasons=RoundsDifferently %{offloads} --sluice-targets=cuda -DCALL=expf [[:--sluice-device-math]]
// RUN: %follow --reasons=NotOnGPU,NoHardwareOperator %{offloads} --sluice-targets=cuda,spd [[-DCALL=atanf:]]
// RUN: %follow --reasons=HardwareRecurrence,HardwareScatter,HardwareSharedElement,HardwareCarriedVariable \
// RUN:   %{offloads} --sluice-targets=spd -DSTREAMS=[[0:1]]
// RUN: %follow --reasons=BadFPGA %{offloads} --sluice-targets=spd --sluice-fpga=[[none:artix7-35t]]
// RUN: %follow --reasons=TableMayNotFit %{offloads} --sluice-targets=spd -DINDEX=[[int:char]]
// RUN: %follow --reasons=LineBufferTooLarge,ChainTooLarge %{offloads} --sluice-targets=spd,opencl \
// RUN:   --sluice-unroll=2 --sluice-pitch=[[16777216:256]]
// RUN: %follow --reasons=TooLargeForFPGA,NoChainFits %{offloads} --sluice-targets=spd,opencl \
// RUN:   --sluice-pitch=[[1000000:256]]
// RUN: %follow --reasons=CascadeTooLargeForGPU %{offloads} --sluice-targets=cuda --sluice-unroll=[[64:2]]
// RUN: %follow --reasons=NothingToFuse %{offloads} --sluice-targets=spd [[-DONLY_READS:]]
// RUN: %follow --reasons=CascadeGainsNothing %{offloads} --sluice-targets=cuda -DREACH=24 [[:--sluice-unroll=2]]
//
// RUN: %follow --reasons=NoModel --then='nest offloaded' env PATH=%t.none %build/bin/%{build} --sluice-targets=[[rtl:spd]]
// RUN: %follow --reasons=NoTemporaryFile env TMPDIR=%t.[[none:folder]] %{build} --sluice-targets=hsa
// RUN: %follow --reasons=NoSYCLCompiler env SLUICE_SYCL_CXX=%S/Inputs/[[none:compiler]] %{build} --sluice-targets=sycl
// RUN: %follow --reasons=SYCLCompilerFailed env SLUICE_SYCL_CXX=%S/Inputs/compiler [[SLUICE_SYCL_FLAGS=--unknown:]] \
// RUN:   %{build} --sluice-targets=sycl

#ifndef CALL
#define CALL
#else
float CALL(float);
#endif
#ifndef REACH
#define REACH 2
#endif
#ifdef ONLY_READS
#define TO count +=
int count;
#else
#define TO b[i][j] =
#endif
#ifdef OWN_FREE
void free(void *block) {}
#endif

#ifdef STREAMS
void streams(int n, float *a, float *b, float c[n][n], unsigned char *order) {
  float sum = 0;
#pragma spd offload
  for (int i = 1; i < n; i++)
    (STREAMS ? b : a)[i] = a[i - 1] + a[i];
#pragma spd offload
  for (int i = 0; i < n; i++)
    b[STREAMS ? i : order[i]] = a[STREAMS ? order[i] : i];
#pragma spd offload
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      c[STREAMS ? i : 0][j] += b[i];
#pragma spd offload
  for (int i = 99; i < n; i++)
    b[i] = sum = (STREAMS ? b[i - 99] : sum) + a[i];
}
#endif

void smooth(int n, int steps, float a[n][n], float b[n][n]) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = REACH; i < n - REACH; i++)
      for (int j = REACH; j < n - REACH; j++)
        TO CALL(a[i - REACH][j - REACH] + a[i + REACH][j + REACH]);
    float (*old)[n] = a;
    a = b, b = old;
  }
}

#ifdef INDEX
void look_up(int n, float *out, const float *table, const unsigned INDEX *index) {
#pragma spd offload
  for (int i = 0; i < n; i++)
    out[i] = table[index[i]];
}
#endif
