// Each pragma becomes a marker that names its line, however Sluice is loaded.
// RUN: clang -fpass-plugin=%plugin %frontend %s | FileCheck %s
// RUN: clang -fplugin=%plugin %frontend -std=c89 -O2 %s | FileCheck %s
// RUN: sluice-c++ %frontend -x c++ -fopenmp -g %s | FileCheck %s
// RUN: rm -rf %t && mkdir %t && cp %plugin %build/lib/SluiceFrontend.so %t
// RUN: sluice-cc -fplugin=%t/Sluice.so -fpass-plugin=%t/Sluice.so --sluice-unroll=2 \
// RUN:   %frontend %s | FileCheck %s

// Preprocessing leaves the pragmas for the compile that follows it.
// RUN: sluice-cc -E %s -o %t/markers.i
// RUN: not grep __builtin_annotation %t/markers.i
// RUN: sluice-cc %frontend %t/markers.i | FileCheck %s

#if __SLUICE__ < 100
#error the macro is missing
#endif

#undef unix
int unix; /* A predefined macro, which must not come back after -E. */

#define PRAGMA(text) _Pragma(#text)
#define FOR_ALL(i, n) PRAGMA(spd offload) for (i = 0; i < n; i++)

// CHECK: [[REGION:@.str[.0-9]*]] = {{.*}} c"spd.region\00"
// CHECK: [[FILE:@.str[.0-9]*]] = {{.*}}markers.c\00"
// CHECK: [[OFFLOAD:@.str[.0-9]*]] = {{.*}} c"spd.offload\00"

// CHECK-LABEL: define {{.*}}shape
void shape(float *a, int n) {
  int i;
  // CHECK: [[M:%.*]] = call i32 @llvm.annotation{{.*}}(i32 0, ptr [[REGION]], ptr [[FILE]], i32 [[@LINE+5]]){{.*}} !dbg
  // CHECK-NEXT: [[C:%.*]] = icmp ne i32 [[M]], 0
  // CHECK-NEXT: br i1 [[C]], label %if.then, label %if.else
  // CHECK: if.then:
  // CHECK-NEXT: br label %if.end
#pragma spd region
  {
    // CHECK: ptr [[OFFLOAD]], ptr [[FILE]], i32 [[@LINE+1]])
    FOR_ALL(i, n) a[i] = 0;
  }
}

// CHECK-LABEL: define {{.*}}both_on_one_loop
void both_on_one_loop(float *a, int n) {
  // CHECK: ptr [[REGION]], ptr [[FILE]], i32 [[@LINE+3]])
  // CHECK: ptr [[OFFLOAD]], ptr [[FILE]], i32 [[@LINE+1]])
#pragma spd offload
#pragma spd region
  while (n--)
    a[n] = 0;
}

// CHECK-LABEL: define {{.*}}loop_hints
void loop_hints(float *a, int n) {
  int i;
  // CHECK: ptr [[OFFLOAD]], ptr [[FILE]], i32 [[@LINE+3]])
  // CHECK: br {{.*}} !llvm.loop
#pragma unroll 3
#pragma spd offload
#pragma clang loop interleave_count(2)
  for (i = 0; i < n; i++)
    a[i] = 0;
}
// CHECK-NOT: call i32 @llvm.annotation
// CHECK-DAG: "llvm.loop.unroll.count", i32 3
// CHECK-DAG: "llvm.loop.interleave.count", i32 2
