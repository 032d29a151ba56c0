; The markers by hand, from IR to IR and to a result, with opt alone.
; RUN: opt %load -passes=sluice-offload -S %s -o %t.ll
; RUN: FileCheck %s --implicit-check-not=sluice.offload. --implicit-check-not=sluice.region.end < %t.ll
; RUN: clang -w %t.ll %runtime -o %t
; RUN: env SLUICE_DEVICE=cpu SLUICE_REPORT=%t.json %t | FileCheck %s --check-prefix=RESULT
; RUN: FileCheck %s --check-prefix=REPORT < %t.json

; A second run changes nothing, and nor does a trip through bitcode.
; RUN: opt %load -passes=sluice-offload %s | opt %load -passes=sluice-offload -S > %t.twice.ll
; RUN: opt -S < %t.ll > %t.once.ll
; RUN: diff <(grep -v '^;' %t.once.ll | sed 's/ *; preds.*//') <(grep -v '^;' %t.twice.ll | sed 's/ *; preds.*//')

; The printer's output is Stream IR, and the same program becomes SPD.
; RUN: opt %load -passes='print<sluice-streams>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=STREAM
; RUN: rm -rf %t.dir
; RUN: opt %load -passes=sluice-offload -sluice-targets=spd -sluice-emit-dir=%t.dir -disable-output %s
; RUN: cat %t.dir/*.spd | FileCheck %s --check-prefix=SPD

; RESULT: 35 63
; REPORT: "launches": 5, "fallbacks": 0
; STREAM:      stream @u f32 [4]
; STREAM:      %[[OLD:[0-9]+]] = load f32 @u[0]
; STREAM:      %[[NEW:[0-9]+]] = fadd f32 (%[[OLD]],
; STREAM-NEXT: store f32 @u[0] (%[[NEW]])
; STREAM:      region {{.*}} repeats
; SPD: Main_In

@u = global [64 x float] zeroinitializer
@format = constant [8 x i8] c"%g %ld\0A\00"

; CHECK: @sluice.kernel = private global {{.*}} ptr @sluice.run.
; CHECK-LABEL: define i64 @solve(
; CHECK: call void @sluice_region_begin(
; CHECK: call void @sluice_step()
; CHECK: call i32 @sluice_launch(ptr @sluice.kernel, ptr %{{.*}}, i32 1)
; The original loop stays, for when a guard fails.
; CHECK: call void @sluice_sync()
; CHECK: fadd float
; CHECK: call void @sluice_region_end(
define i64 @solve(i64 %n, i32 %steps) {
entry:
  call void @sluice.region.begin()
  br label %step
step:
  %t = phi i32 [ 0, %entry ], [ %t.next, %done ]
  call void @sluice.offload.begin()
  br label %cell
cell:
  %i = phi i64 [ 0, %step ], [ %i.next, %cell ]
  %at = getelementptr float, ptr @u, i64 %i
  %old = load float, ptr %at
  %position = uitofp i64 %i to float
  %new = fadd float %old, %position
  store float %new, ptr %at
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %cell, label %done
done:
  call void @sluice.offload.end()
  %t.next = add i32 %t, 1
  %again = icmp slt i32 %t.next, %steps
  br i1 %again, label %step, label %exit
exit:
  call void @sluice.region.end()
  ret i64 %i
}

define i32 @main() {
  %last = call i64 @solve(i64 64, i32 5)
  %cell = load float, ptr getelementptr (float, ptr @u, i64 7)
  %wide = fpext float %cell to double
  call i32 (ptr, ...) @printf(ptr @format, double %wide, i64 %last)
  ret i32 0
}

declare i32 @printf(ptr, ...)
declare void @sluice.region.begin()
declare void @sluice.region.end()
declare void @sluice.offload.begin()
declare void @sluice.offload.end()
