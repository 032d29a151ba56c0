; Arrays of structs become arrays of members.
; RUN: opt %load -passes=sluice-split,verify -sluice-split-force -S %s | FileCheck %s
; RUN: opt %load -passes='print<sluice-split>' -sluice-split-force -S %s 2>%t | FileCheck %s --check-prefix=SAME
; RUN: FileCheck %s --check-prefix=PLAN < %t

%item = type { i32, i16, double }
%shelf = type { i64, [3 x %item] }

; PLAN: 'table' in initialised: split into 2 parts
; PLAN-NEXT: storage 0: 2 x {0+16*i+0:4 i32}
; PLAN-NEXT: storage 1: 2 x {0+16*i+4:2 i16}
; PLAN-NEXT: never read: 0+16*i+6:2
; SAME: @table = internal global [2 x %item]
; CHECK: @table.0 = internal global [8 x i8] c"\01\00\00\00\03\00\00\00"
; CHECK: @table.1 = internal global [4 x i8] c"\02\00\04\00"
@table = internal global [2 x %item] [%item { i32 1, i16 2, double 0.0 }, %item { i32 3, i16 4, double 0.0 }]

; One load covers two members.
define i48 @initialised(i64 %i) {
; CHECK-LABEL: @initialised(
; CHECK: [[P:%.*]] = getelementptr inbounds [4 x i8], ptr @table.0, i64 %i
; CHECK: load i32, ptr [[P]]
; CHECK: [[Q:%.*]] = getelementptr inbounds [2 x i8], ptr @table.1, i64 %i
; CHECK: load i16, ptr [[Q]]
; CHECK: shl i48 {{.*}}, 32
  %p = getelementptr inbounds %item, ptr @table, i64 %i
  %both = load i48, ptr %p
  ret i48 %both
}

define double @nested(i64 %i, i64 %j) {
; CHECK-LABEL: @nested(
; CHECK: [[ALL:%.*]] = alloca [30 x double]
; CHECK: call void @llvm.memset.p0.i64(ptr align 8 [[ALL]], i8 0, i64 240,
; CHECK: [[FIRST:%.*]] = mul i64 %i, 3
; CHECK: [[ROW:%.*]] = add i64 [[FIRST]], %slot
; CHECK: getelementptr inbounds [8 x i8], ptr [[ALL]], i64 [[ROW]]
  %a = alloca [10 x %shelf]
  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 560, i1 false)
  %slot = urem i64 %j, 3
  %p = getelementptr inbounds %shelf, ptr %a, i64 %i, i32 1, i64 %slot, i32 2
  %x = load double, ptr %p
  ret double %x
}

define i64 @walked_and_measured() {
; CHECK-LABEL: @walked_and_measured(
; CHECK: %p.index = phi i64 [ 0, %entry ]
; CHECK-NOT: phi ptr
; CHECK: icmp slt i64
; CHECK: mul nsw i64 {{.*}}, 16
entry:
  %a = alloca [100 x %item]
  %end = getelementptr %item, ptr %a, i64 100
  br label %loop
loop:
  %p = phi ptr [ %a, %entry ], [ %next, %more ]
  %key = load i32, ptr %p
  %found = icmp eq i32 %key, 7
  br i1 %found, label %out, label %more
more:
  %next = getelementptr i8, ptr %p, i64 16
  %again = icmp ult ptr %next, %end
  br i1 %again, label %loop, label %out
out:
  %at = ptrtoint ptr %p to i64
  %start = ptrtoint ptr %a to i64
  %bytes = sub i64 %at, %start
  ret i64 %bytes
}

define i32 @either_array(i1 %which, i64 %i) {
; CHECK-LABEL: @either_array(
; CHECK: [[A:%.*]] = alloca i32, i64 10
; CHECK: [[B:%.*]] = alloca i32, i64 20
; CHECK: select i1 %which, ptr [[A]], ptr [[B]]
  %a = alloca [10 x %item]
  %b = alloca [20 x %item]
  %one = select i1 %which, ptr %a, ptr %b
  %p = getelementptr %item, ptr %one, i64 %i
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @shifted(i64 %n) {
; CHECK-LABEL: @shifted(
; CHECK: [[KEYS:%.*]] = alloca [100 x i32]
; CHECK: [[SECOND:%.*]] = getelementptr inbounds i8, ptr [[KEYS]], i64 4
; CHECK: call void @llvm.memmove.p0.p0.i64(ptr align 4 [[KEYS]], ptr align 4 [[SECOND]], i64 %
; CHECK-NOT: memmove
; CHECK: ret
  %a = alloca [100 x %item]
  %second = getelementptr %item, ptr %a, i64 1
  %bytes = shl nsw i64 %n, 4
  call void @llvm.memmove.p0.p0.i64(ptr %a, ptr %second, i64 %bytes, i1 false)
  %x = load i32, ptr %a
  ret i32 %x
}
