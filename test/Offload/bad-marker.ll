; A begin without an end marks nothing, and leaves the code as it was.
; RUN: opt %load -passes=sluice-offload -S %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=WHY < %t
; WHY: warning: {{.*}} 'sluice.offload.begin' has no partner {{.*}}[BadMarker]

; CHECK-LABEL: @no_end(
; CHECK-NOT: call
; CHECK: store i32 1, ptr %p
define void @no_end(ptr %p) {
  call void @sluice.offload.begin()
  store i32 1, ptr %p
  ret void
}

declare void @sluice.offload.begin()
