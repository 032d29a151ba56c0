; The block behind a marker may start with a phi.
; RUN: opt %load -passes=sluice-offload -S %s | FileCheck %s
; CHECK: call i32 @sluice_launch

@text = private constant [12 x i8] c"spd.offload\00"
@file = private constant [4 x i8] c"a.c\00"

define void @fill(ptr %a, i64 %n, float %given) {
entry:
  %marker = call i32 @llvm.annotation.i32.p0(i32 0, ptr @text, ptr @file, i32 1)
  %skip = icmp ne i32 %marker, 0
  br i1 %skip, label %after, label %nest
nest:
  %value = phi float [ %given, %entry ]
  br label %loop
loop:
  %i = phi i64 [ 0, %nest ], [ %next, %loop ]
  %cell = getelementptr inbounds float, ptr %a, i64 %i
  store float %value, ptr %cell
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %after
after:
  ret void
}
