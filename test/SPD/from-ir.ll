; From hand-written markers to SPD. Lanes are neighbouring cells, and constants keep every bit.
; RUN: rm -rf %t && opt %load -passes=sluice-offload -sluice-targets=spd -sluice-emit-dir=%t \
; RUN:   -sluice-vector-length=2 -disable-output %s
; RUN: cat %t/scale_3_kernel0.spd %t/scale_3.spd | FileCheck %s
; RUN: sluice-spd check %t/*.spd 2>&1 | count 0

; CHECK:      Main_In {Mi::a_0, a_1, b_0, b_1, on_0, on_1, sop, eop};
; CHECK:      HDL {{.*}}, 3, ([[NEXT:.*]])() = mStreamForward(a_0, Mi::eop[0])(), <.pConstWord(0),.pFwdCycles(1)>;
; CHECK-NEXT: EQU {{.*}}, [[THIRD:.*]] = 0.33333334;
; CHECK-NEXT: EQU {{.*}}, [[EVEN:.*]] = a_1 * [[THIRD]];
; CHECK-NEXT: EQU {{.*}}, [[ODD:.*]] = [[NEXT]] * [[THIRD]];
; CHECK-NEXT: EQU {{.*}} = mux(b_0, [[EVEN]], on_0[0]);
; CHECK-NEXT: EQU {{.*}} = mux(b_1, [[ODD]], on_1[0]);

; CHECK: //! lanes 2
; CHECK: //! bit domain 0
; CHECK: HDL {{.*}}, ###, ({{.*}}) = scale_3_kernel0(a_0, a_1, b_0, b_1, iattr_0[0], iattr_1[0], Mi::sop, Mi::eop);

@a = global [101 x float] zeroinitializer
@b = global [100 x float] zeroinitializer
@text = private constant [12 x i8] c"spd.offload\00"
@file = private constant [8 x i8] c"scale.c\00"

define void @scale() {
entry:
  %marker = call i32 @llvm.annotation.i32.p0(i32 0, ptr @text, ptr @file, i32 3)
  %skip = icmp ne i32 %marker, 0
  br i1 %skip, label %skipped, label %nest
skipped:
  br label %after
nest:
  br label %loop
loop:
  %i = phi i64 [ 0, %nest ], [ %next, %loop ]
  %next = add nuw nsw i64 %i, 1
  %from = getelementptr inbounds float, ptr @a, i64 %next
  %value = load float, ptr %from
  %scaled = fmul float %value, 0x3FD5555560000000
  %to = getelementptr inbounds float, ptr @b, i64 %i
  store float %scaled, ptr %to
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %after
after:
  ret void
}
