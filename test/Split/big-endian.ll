; A value that is cut up, and an initialiser, keep the target's byte order.
; RUN: opt %load -passes=sluice-split,instcombine -sluice-split-force -S %s | FileCheck %s
target datalayout = "E-p:32:32"

; CHECK: @table.0 = internal global [4 x i8] c"\00\01\00\03"
@table = internal global [2 x { i16, i16 }] [{ i16, i16 } { i16 1, i16 2 }, { i16, i16 } { i16 3, i16 4 }]

define i32 @both(i32 %i) {
; CHECK: store i16 5, ptr @table.0
; CHECK: store i16 6, ptr @table.1
  store i32 u0x00050006, ptr @table
  %p = getelementptr { i16, i16 }, ptr @table, i32 %i
  %x = load i32, ptr %p
  ret i32 %x
}
