; Under opt an index must be proved in range, unless it is assumed to be.
; RUN: opt %load -passes=sluice-split -S %s | FileCheck %s --check-prefixes=CHECK,PROVED
; RUN: opt %load -passes='sluice-split<assume-member-bounds>' -S %s \
; RUN:   | FileCheck %s --check-prefixes=CHECK,ASSUMED
; RUN: not opt %load -passes='sluice-split<by-size>' -S %s 2>&1 | FileCheck %s --check-prefix=BAD
; BAD: 'by-size' is not a parameter of sluice-split; use by-type or assume-member-bounds

%row = type { i32, [4 x i32], i32 }

define i32 @guarded(i64 %i, i32 %x) {
; CHECK-LABEL: @guarded(
; CHECK: alloca [4 x i32]
; CHECK: ret i32 %x
  %s = alloca %row
  store i32 %x, ptr %s
  %small = icmp ult i64 %i, 4
  br i1 %small, label %in, label %out
in:
  %cell = getelementptr %row, ptr %s, i64 0, i32 1, i64 %i
  %old = load i32, ptr %cell
  store i32 0, ptr %cell
  br label %out
out:
  %result = load i32, ptr %s
  ret i32 %result
}

define i32 @walked(i32 %x) {
; CHECK-LABEL: @walked(
; CHECK: alloca [4 x i32]
; CHECK: ret i32 %x
entry:
  %s = alloca %row
  %begin = getelementptr inbounds i8, ptr %s, i64 4
  %end = getelementptr inbounds i8, ptr %s, i64 20
  store i32 %x, ptr %end
  br label %loop
loop:
  %cell = phi ptr [ %begin, %entry ], [ %next, %loop ]
  %old = load i32, ptr %cell
  store i32 0, ptr %cell
  %next = getelementptr inbounds i8, ptr %cell, i64 4
  %done = icmp eq ptr %next, %end
  br i1 %done, label %out, label %loop
out:
  %result = load i32, ptr %end
  ret i32 %result
}

define i32 @unknown_typed(i64 %i, i32 %x) {
; CHECK-LABEL: @unknown_typed(
; PROVED: alloca %row
; ASSUMED: ret i32 %x
  %s = alloca %row
  store i32 %x, ptr %s
  %cell = getelementptr inbounds %row, ptr %s, i64 0, i32 1, i64 %i
  store i32 0, ptr %cell
  %result = load i32, ptr %s
  ret i32 %result
}

define i32 @unknown_in_bytes(i64 %i, i32 %x) {
; CHECK-LABEL: @unknown_in_bytes(
; PROVED: alloca %row
; ASSUMED: ret i32 %x
  %s = alloca %row
  store i32 %x, ptr %s
  %cells = getelementptr inbounds i8, ptr %s, i64 4
  %cell = getelementptr inbounds i32, ptr %cells, i64 %i
  store i32 0, ptr %cell
  %result = load i32, ptr %s
  ret i32 %result
}

; The index reaches the last member too, so only the first one leaves.
define i32 @one_too_far(i64 %i, i32 %x) {
; CHECK-LABEL: @one_too_far(
; PROVED: alloca [5 x i32]
; PROVED: %last = load i32
; PROVED: add i32 %x, %last
  %s = alloca %row
  store i32 %x, ptr %s
  %index = urem i64 %i, 5
  %cell = getelementptr inbounds %row, ptr %s, i64 0, i32 1, i64 %index
  store i32 0, ptr %cell
  %first = load i32, ptr %s
  %after = getelementptr inbounds i8, ptr %s, i64 20
  %last = load i32, ptr %after
  %sum = add i32 %first, %last
  ret i32 %sum
}
