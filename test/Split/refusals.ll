; Each function is one step away from @legal. None of them may change, whatever
; the options.
; RUN: opt %load -passes=sluice-split -sluice-split-force -pass-remarks-missed=sluice-split \
; RUN:   -S %s 2>%t.why | FileCheck %s
; RUN: FileCheck %s --check-prefix=WHY < %t.why
; RUN: opt %load -passes='sluice-split<by-type>' -S %s | FileCheck %s

%pair = type { i32, float }
%union.word = type { [2 x i32] }
%overlaid = type { %union.word }

; WHY: 'exported' not split: other files {{.*}} [VisibleOutside]
; CHECK: @exported = global [99 x %pair]
@exported = global [99 x %pair] zeroinitializer
; WHY: 'placed' not split: {{.*}} [VisibleOutside]
; CHECK: @placed = internal global [99 x %pair]
@placed = internal global [99 x %pair] zeroinitializer, section "table"
@anywhere = global ptr null

declare void @sink(ptr)
declare ptr @malloc(i64)

define i32 @globals(i64 %i) {
  %p = getelementptr %pair, ptr @exported, i64 %i
  %q = getelementptr %pair, ptr @placed, i64 %i
  %x = load i32, ptr @exported
  store i32 %x, ptr @placed
  ret i32 %x
}

define i32 @legal(i64 %i) {
; CHECK-LABEL: @legal(
; CHECK-NOT: alloca [999 x %pair]
; CHECK: alloca [999 x i32]
  %a = alloca [999 x %pair]
  %p = getelementptr %pair, ptr %a, i64 %i
  %x = load i32, ptr %p
  ret i32 %x
}

; WHY: 'a' not split: its address is passed to 'sink', {{.*}} [PassedToUnknownCode]
define void @unknown_call() {
; CHECK-LABEL: @unknown_call(
; CHECK-NEXT: %a = alloca [8 x %pair]
  %a = alloca [8 x %pair]
  call void @sink(ptr %a)
  ret void
}

; WHY: passed to 'replaceable', {{.*}} [PassedToUnknownCode]
define weak i32 @replaceable(ptr %p) {
  %x = load i32, ptr %p
  ret i32 %x
}
define i32 @weak_callee() {
; CHECK-LABEL: @weak_callee(
; CHECK-NEXT: %a = alloca [8 x %pair]
  %a = alloca [8 x %pair]
  %x = call i32 @replaceable(ptr %a)
  ret i32 %x
}

; WHY: its address is stored where {{.*}} [AddressEscapes]
define void @stored() {
; CHECK-LABEL: @stored(
; CHECK-NEXT: %a = alloca [8 x %pair]
  %a = alloca [8 x %pair]
  store ptr %a, ptr @anywhere
  ret void
}

; WHY: its address is stored, and may be read as data [AddressEscapes]
define i32 @stored_and_read_as_bytes() {
; CHECK-LABEL: @stored_and_read_as_bytes(
; CHECK-NEXT: %a = alloca [8 x %pair]
  %a = alloca [8 x %pair]
  %holder = alloca ptr
  store ptr %a, ptr %holder
  %low = load i32, ptr %holder
  ret i32 %low
}

; WHY: [AddressAsInteger]
define i64 @alignment_test() {
; CHECK-LABEL: @alignment_test(
; CHECK-NEXT: %a = alloca [8 x %pair]
  %a = alloca [8 x %pair]
  %address = ptrtoint ptr %a to i64
  %low = and i64 %address, 15
  ret i64 %low
}

; WHY: [AddressAsInteger]
define i64 @distance_to_something_else(ptr %other) {
; CHECK-LABEL: @distance_to_something_else(
; CHECK-NEXT: %a = alloca [8 x %pair]
  %a = alloca [8 x %pair]
  %ours = ptrtoint ptr %a to i64
  %theirs = ptrtoint ptr %other to i64
  %distance = sub i64 %ours, %theirs
  ret i64 %distance
}

; WHY: [AddressInAssembly]
define void @assembly() {
; CHECK-LABEL: @assembly(
; CHECK-NEXT: %a = alloca [8 x %pair]
  %a = alloca [8 x %pair]
  call void asm sideeffect "", "r"(ptr %a)
  ret void
}

; WHY: [VolatileOrAtomicMember]
define i32 @volatile() {
; CHECK-LABEL: @volatile(
; CHECK-NEXT: %a = alloca [8 x %pair]
  %a = alloca [8 x %pair]
  %x = load volatile i32, ptr %a
  ret i32 %x
}

; WHY: [VolatileOrAtomicMember]
define i32 @atomic() {
; CHECK-LABEL: @atomic(
; CHECK-NEXT: %a = alloca %pair
  %a = alloca %pair
  %x = atomicrmw add ptr %a, i32 1 seq_cst
  ret i32 %x
}

; WHY: [OffsetCrossesMembers]
define i32 @any_word(i64 %i) {
; CHECK-LABEL: @any_word(
; CHECK-NEXT: %a = alloca [8 x %pair]
  %a = alloca [8 x %pair]
  %p = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  ret i32 %x
}

; WHY: [OffsetCrossesMembers]
define float @gather_without_bounds(i64 %offset) {
; CHECK-LABEL: @gather_without_bounds(
; CHECK-NEXT: %a = alloca [8 x %pair]
  %a = alloca [8 x %pair]
  %address = ptrtoint ptr %a to i64
  %sum = add i64 %address, %offset
  %p = inttoptr i64 %sum to ptr
  %x = load float, ptr %p
  ret float %x
}

; WHY: [UnionOverlay]
define i32 @union(i64 %i) {
; CHECK-LABEL: @union(
; CHECK-NEXT: %a = alloca [999 x %overlaid]
  %a = alloca [999 x %overlaid]
  %p = getelementptr %overlaid, ptr %a, i64 %i
  %x = load i32, ptr %p
  ret i32 %x
}

; WHY: [AccessOutsideObject]
define i32 @past_the_end() {
; CHECK-LABEL: @past_the_end(
; CHECK-NEXT: %a = alloca [8 x %pair]
  %a = alloca [8 x %pair]
  %p = getelementptr i8, ptr %a, i64 64
  %x = load i32, ptr %p
  ret i32 %x
}

; WHY: [MixedPointers]
define i32 @ours_or_theirs(ptr %theirs, i1 %which) {
; CHECK-LABEL: @ours_or_theirs(
; CHECK-NEXT: %a = alloca [8 x %pair]
  %a = alloca [8 x %pair]
  %p = select i1 %which, ptr %a, ptr %theirs
  %x = load i32, ptr %p
  ret i32 %x
}

; WHY: [IrregularCopy]
define i32 @shifted_by_half_an_element() {
; CHECK-LABEL: @shifted_by_half_an_element(
; CHECK-NEXT: %a = alloca [999 x %pair]
  %a = alloca [999 x %pair]
  %p = getelementptr i8, ptr %a, i64 4
  call void @llvm.memmove.p0.p0.i64(ptr %a, ptr %p, i64 7000, i1 false)
  %x = load i32, ptr %a
  ret i32 %x
}

; WHY: used in 'sanitized', {{.*}} [InstrumentedCode]
define i32 @sanitized(i64 %i) sanitize_address {
; CHECK-LABEL: @sanitized(
; CHECK-NEXT: %a = alloca [8 x %pair]
  %a = alloca [8 x %pair]
  %p = getelementptr %pair, ptr %a, i64 %i
  %x = load i32, ptr %p
  ret i32 %x
}

@cursors = internal global [200 x ptr] zeroinitializer

; WHY: a heap array of pair not split: {{.*}} [ElementPointerStored]
define i32 @element_of_one_of_many(i64 %i) {
; CHECK-LABEL: @element_of_one_of_many(
; CHECK: %p = getelementptr %pair, ptr %a, i64 %i
; CHECK: %x = load i32, ptr %old
  %a = call ptr @malloc(i64 800)
  %cursor = getelementptr ptr, ptr @cursors, i64 %i
  %old = load ptr, ptr %cursor
  %p = getelementptr %pair, ptr %a, i64 %i
  store ptr %p, ptr %cursor
  %x = load i32, ptr %old
  ret i32 %x
}
