; Under opt, the passes share one page. Members go by their numbers.
; RUN: rm -rf %t && opt %load -passes=sluice-split,sluice-offload -sluice-split-force -sluice-emit-dir=%t -disable-output %s
; RUN: python3 %S/Inputs/read-page.py %t/opt.ll.html %s | FileCheck %s
; CHECK: {{^}}done: Split 'pairs' split {{.*}} After 64 × #0 4 B 64 × #1 4 B

define float @sum(i64 %i, i64 %j) {
  %pairs = alloca [64 x { i32, float }]
  %key = getelementptr inbounds { i32, float }, ptr %pairs, i64 %i, i32 0
  store i32 1, ptr %key
  %value = getelementptr inbounds { i32, float }, ptr %pairs, i64 %i, i32 1
  store float 2.0, ptr %value
  %other.key = getelementptr inbounds { i32, float }, ptr %pairs, i64 %j, i32 0
  %k = load i32, ptr %other.key
  %other.value = getelementptr inbounds { i32, float }, ptr %pairs, i64 %j, i32 1
  %v = load float, ptr %other.value
  %f = sitofp i32 %k to float
  %sum = fadd float %f, %v
  ret float %sum
}
