; The paper's rule: one part for each scalar type, and each part a vector.
; RUN: opt %load -passes='sluice-split<by-type>,verify' -S %s | FileCheck %s
; RUN: opt %load -passes=sluice-split -sluice-split=by-type -S %s | FileCheck %s
; RUN: opt %load -passes='sluice-split<by-type>,sluice-split<by-type>' -S %s | FileCheck %s
;
; Stock SROA leaves the indexed ones in memory.
; RUN: opt -passes=sroa -S %s | FileCheck %s --check-prefix=STOCK
; RUN: opt %load -passes='sluice-split<by-type>' -sluice-split=off -S %s | FileCheck %s --check-prefix=STOCK

%paper = type { float, <7 x float>, i32 }
%inner = type { i32, float }
%middle = type { %inner, [2 x %inner], double }
%outer = type { i32, %middle, float }
%table = type { [4 x float], i32, float }

define float @paper(float %x, <7 x float> %v, i32 %n, i32 %i) {
; CHECK-LABEL: @paper(
; CHECK-NOT: alloca
; CHECK: insertelement <8 x float> undef, float %x, i32 0
; CHECK: [[LANE:%.*]] = extractelement <8 x float>
; CHECK: sitofp i32 %n to float
; CHECK-NOT: load
; CHECK: ret float
; STOCK-LABEL: @paper(
; STOCK: alloca %paper
  %s = alloca %paper
  call void @llvm.lifetime.start.p0(ptr %s)
  store float %x, ptr %s
  %vector = getelementptr %paper, ptr %s, i32 0, i32 1
  store <7 x float> %v, ptr %vector
  %count = getelementptr %paper, ptr %s, i32 0, i32 2
  store i32 %n, ptr %count
  %index = and i32 %i, 3
  %lane = getelementptr float, ptr %vector, i32 %index
  %a = load float, ptr %lane
  %b = load i32, ptr %count
  %c = sitofp i32 %b to float
  %sum = fadd float %a, %c
  call void @llvm.lifetime.end.p0(ptr %s)
  ret float %sum
}

define float @nested_three_deep(i32 %n, float %x, i64 %i) {
; CHECK-LABEL: @nested_three_deep(
; CHECK-NOT: alloca
; CHECK-DAG: insertelement <4 x i32> {{.*}}, i32 %n, i32 %
; CHECK-DAG: insertelement <4 x float> {{.*}}, float %x, i32 %
; CHECK-NOT: load
; CHECK: ret float
; STOCK-LABEL: @nested_three_deep(
; STOCK: alloca %outer
  %s = alloca %outer
  call void @llvm.memset.p0.i64(ptr %s, i8 0, i64 48, i1 false)
  %index = and i64 %i, 1
  %int = getelementptr %outer, ptr %s, i32 0, i32 1, i32 1, i64 %index, i32 0
  store i32 %n, ptr %int
  %float = getelementptr i8, ptr %int, i64 4
  store float %x, ptr %float
  %last = getelementptr i8, ptr %s, i64 28
  %result = load float, ptr %last
  ret float %result
}

define %table @whole_load_and_store(%table %value, i64 %i) {
; CHECK-LABEL: @whole_load_and_store(
; CHECK-NOT: alloca
; CHECK: insertelement <5 x float> {{.*}}, float 1.0{{.*}}, i32 %
; CHECK-NOT: load
; CHECK: ret %table
  %s = alloca %table
  store %table %value, ptr %s
  %index = and i64 %i, 3
  %lane = getelementptr float, ptr %s, i64 %index
  store float 1.0, ptr %lane
  %result = load %table, ptr %s
  ret %table %result
}

define void @copied_in_and_out(ptr %from, ptr %to, i64 %i) {
; CHECK-LABEL: @copied_in_and_out(
; CHECK-NOT: alloca
; CHECK: [[COUNT_AT:%.*]] = getelementptr inbounds i8, ptr %from, i64 16
; CHECK: [[COUNT:%.*]] = load i32, ptr [[COUNT_AT]]
; CHECK: [[TARGET:%.*]] = getelementptr inbounds i8, ptr %to, i64 16
; CHECK: store i32 [[COUNT]], ptr [[TARGET]]
  %s = alloca %table
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 24, i1 false)
  %index = and i64 %i, 3
  %lane = getelementptr float, ptr %s, i64 %index
  store float 1.0, ptr %lane
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 24, i1 false)
  ret void
}

; ISPC reaches the first member through the struct's own address.
define <4 x float> @gathered(<4 x i64> %lanes, <4 x i1> %mask, i32 %n) {
; CHECK-LABEL: @gathered(
; CHECK: [[FLOATS:%.*]] = alloca [5 x float]
; CHECK-NOT: alloca
; CHECK: %address = ptrtoint ptr [[FLOATS]] to i64
; CHECK: call void @use(i32 %n)
  %s = alloca %table
  %count = getelementptr %table, ptr %s, i32 0, i32 1
  store i32 %n, ptr %count
  %address = ptrtoint ptr %s to i64
  %first = insertelement <4 x i64> poison, i64 %address, i32 0
  %all = shufflevector <4 x i64> %first, <4 x i64> poison, <4 x i32> zeroinitializer
  %offsets = and <4 x i64> %lanes, splat (i64 12)
  %sums = add <4 x i64> %all, %offsets
  %pointers = inttoptr <4 x i64> %sums to <4 x ptr>
  call void @llvm.masked.scatter(<4 x float> zeroinitializer, <4 x ptr> align 4 %pointers, <4 x i1> %mask)
  %result = call <4 x float> @llvm.masked.gather(<4 x ptr> align 4 %pointers, <4 x i1> %mask, <4 x float> poison)
  %kept = load i32, ptr %count
  call void @use(i32 %kept)
  ret <4 x float> %result
}

define i32 @masked(<4 x float> %v, <4 x i1> %mask, i32 %n) {
; CHECK-LABEL: @masked(
; CHECK: [[FLOATS:%.*]] = alloca [5 x float]
; CHECK: @llvm.masked.store{{.*}}(<4 x float> %v, ptr align 4 [[FLOATS]],
; CHECK: ret i32 %n
  %s = alloca %table, align 16
  %count = getelementptr %table, ptr %s, i32 0, i32 1
  store i32 %n, ptr %count
  call void @llvm.masked.store(<4 x float> %v, ptr align 16 %s, <4 x i1> %mask)
  %kept = load i32, ptr %count
  ret i32 %kept
}

declare void @use(i32)
