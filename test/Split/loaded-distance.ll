; As an exception leaves, a vector's destructor measures from a start that is either loaded or still null.
; RUN: opt %load -passes='print<sluice-split>' -sluice-split-force -disable-output %s 2>&1 | FileCheck %s
; CHECK: heap array of pair in destroy: split

%pair = type { i32, i32 }
declare ptr @_Znwm(i64)
declare void @_ZdlPvm(ptr, i64)
@start = internal global ptr null
@end = internal global ptr null

define i32 @destroy(i1 %fills, i64 %i) {
entry:
  br i1 %fills, label %fill, label %leave
fill:
  %block = call ptr @_Znwm(i64 800)
  store ptr %block, ptr @start
  %behind = getelementptr inbounds i8, ptr %block, i64 800
  store ptr %behind, ptr @end
  %second = getelementptr inbounds %pair, ptr %block, i64 %i, i32 1
  %x = load i32, ptr %second
  %loaded = load ptr, ptr @start
  br label %leave
leave:
  %result = phi i32 [ 0, %entry ], [ %x, %fill ]
  %first = phi ptr [ null, %entry ], [ %loaded, %fill ]
  %last = load ptr, ptr @end
  %from = ptrtoint ptr %first to i64
  %to = ptrtoint ptr %last to i64
  %bytes = sub i64 %to, %from
  call void @_ZdlPvm(ptr %first, i64 %bytes)
  ret i32 %result
}
