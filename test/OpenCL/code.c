// What an FPGA's compiler is given.
// RUN: rm -rf %t && sluice-cc -O1 -c %s -o %t.o --sluice-targets=opencl --sluice-emit-dir=%t \
// RUN:   --sluice-unroll=2 --sluice-vector-length=4 --sluice-pitch=100 -Rpass=sluice 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK
// RUN: cat %t/*.chain.fpga.cl | FileCheck %s --check-prefix=CHAIN
// RUN: cat %t/*.pipes.cl | FileCheck %s --check-prefix=PIPES

// Each channel is declared once, written once and read once.
// RUN: sed -n 's/^channel [a-z0-9]* \([^ ]*\) .*/\1/p' %t/*.chain.fpga.cl | sort > %t/declared
// RUN: test -s %t/declared
// RUN: grep -oP 'write_channel_intel\(\K\w+_v\d+_to\w+' %t/*.chain.fpga.cl | sort | diff - %t/declared
// RUN: grep -oP 'read_channel_intel\(\K\w+_v\d+_to\w+' %t/*.chain.fpga.cl | sort | diff - %t/declared

// RUN: sluice-cc -O1 -c %s -o %t.o --sluice-targets=opencl --sluice-unroll=2 \
// RUN:   --sluice-pitch=1000000 -Rpass-missed=sluice 2>&1 | FileCheck %s --check-prefix=ASKED
// RUN: sluice-cc -O1 -c %s -o %t.o --sluice-targets=opencl \
// RUN:   --sluice-pitch=1000000 -Rpass-missed=sluice 2>&1 | FileCheck %s --check-prefix=UNASKED
// ASKED: [ChainTooLarge]
// UNASKED: [NoChainFits]

// REMARK: on an FPGA, a chain of 4 kernels and 8 channels has depth 2 and vector length 4

// The second step needs its coefficient a row after the first: 25 beats wait in that channel.
// CHAIN: channel float4 kernel__v{{[0-9]}}_to2_{{.*}}depth(26 + SLUICE_SLACK)
// CHAIN: __attribute__((max_global_work_dim(0)))
// CHAIN-NEXT: __kernel void sluice_{{.*}}_read(
// CHAIN: const ulong channel_ = args
// CHAIN: __kernel void sluice_{{.*}}_stage1(
// CHAIN: float channel_line[204]
// CHAIN: sluice_shift(channel_line, 200, 4);
// CHAIN: #pragma unroll
// CHAIN-NEXT: for (int lane = 0; lane < 4; lane++)
// CHAIN: channel_line[lane] + channel_line[lane + 200]
// CHAIN: __kernel void sluice_{{.*}}_stage2(
// CHAIN: if (tick >= 25)
// CHAIN: __kernel void sluice_{{.*}}_write(
void columns(float *channel, float *tick, const float *kernel, int n, int m, int steps) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 0; j < m; j++)
        tick[i * m + j] = kernel[i * m + j] * (channel[(i - 1) * m + j] + channel[(i + 1) * m + j]);
    float *old = channel;
    channel = tick, tick = old;
  }
}

// PIPES: intel_host_accessible
// PIPES: ulong pipe_line[7]
// PIPES: read_pipe(from_host,
// PIPES: sluice_shift(pipe_line, 3, 4);
// PIPES: sent.cells.lane_2[lane] = pipe_line[lane] - pipe_line[lane + 3];
// PIPES: write_pipe(to_host,
void difference(const long *pipe, long *lane, int n) {
#pragma spd offload
  for (int i = 0; i < n; i++)
    lane[i] = pipe[i] - pipe[i + 3];
}
