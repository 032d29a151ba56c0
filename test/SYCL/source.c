// The source is readable, and keeps the user's names where they are safe. None of this needs a
// SYCL compiler.

// RUN: rm -rf %t.d && env SLUICE_SYCL_CXX=%t.absent sluice-cc -O2 -ffp-contract=on \
// RUN:   --target=aarch64-linux-gnu -Wno-pass-failed --sluice-targets=sycl --sluice-unroll=2 \
// RUN:   --sluice-emit-dir=%t.d -c %s -o %t.o
// RUN: FileCheck %s < %t.d/source.sycl.cpp

// CHECK: #include <sycl/sycl.hpp>

float gain;

// CHECK:      source.c:[[#@LINE+15]]: a work-item for each iteration.
// CHECK-NEXT: struct [[RELAX:sluice_[a-z0-9_]+]] {
// CHECK:      const float *const heat = (const float *)args[
// CHECK:      const long heat_di = args[{{.*}}] / 4;
// CHECK:      const float gain = sycl::bit_cast<float>((uint)args[
// CHECK:      queue.parallel_for<[[RELAX]]>(range, [=](sycl::nd_item<3> item) {
// CHECK-NEXT:   const long i = i_begin + (long)item.get_global_id(1);
// CHECK-NEXT:   const long j = j_begin + (long)item.get_global_id(2);
// CHECK-NEXT:   if (i < i_end && j < j_end) {
// CHECK-NEXT:     next[i * next_di + j] = sycl::fma(gain, heat[(i - 1) * heat_di + j],
// CHECK:          heat[i * heat_di + j + 1]);
void relax(int n, int steps, float *heat, float *next) {
  // The host fuses this multiply and add.
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        next[i * n + j] = gain * heat[(i - 1) * n + j] + heat[i * n + j + 1];
    float *old = heat;
    heat = next, next = old;
  }
}

// CHECK: class_[i] = local_[i] + queue_2[i] + FP_NAN_[i] + i_end[i];
void names(int n, float *class, float *local, float *queue, float *FP_NAN, float *i_end) {
#pragma spd offload
  for (int i = 0; i < n; i++)
    class[i] = local[i] + queue[i] + FP_NAN[i] + i_end[i];
}

// CHECK: each work-group leaves a partial result.
// CHECK: sycl::local_accessor<uint, 1> total_tree(
// CHECK: sycl::group_barrier(item.get_group());
unsigned sum(int n, const unsigned *counts) {
  unsigned total = 0;
#pragma spd offload
  for (int i = 0; i < n; i++)
    total += counts[i];
  return total;
}

// CHECK: each work-item claims what it will write.
// CHECK: two work-items meet
// CHECK: work-items share the dimensions that carry no dependence.
void boundary(int n, const int *cells, float *field) {
#pragma spd offload
  for (int e = 0; e < n; e++)
    field[cells[e]] *= 0.5f;
}

// CHECK: 2 time steps in one trip through memory.
// CHECK: sycl::local_accessor<float, 2> next_ring(
// CHECK: // Step 2,

// CHECK: sycl::property::queue::in_order()
// CHECK: sycl::aligned_alloc_device(
