// Flang's code is ready for cases that hardly occur. The copy of a nest leaves
// them to the original, and the stub checks which it has.

#include "../Guesses.h"
#include "../Variables.h"
#include "Descriptors.h"
#include "Flang.h"
#include "Joins.h"
#include "sluice/Extract/Directives.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace sluice;
using namespace sluice::fortran;

void sluice::fortran::assume(PreparedNest &Nest, IRBuilderBase &B,
                             Value *Condition) {
  emitGuess(Nest, B, Condition, B.getTrue(),
            "an array is absent, unallocated or very small, or its shape or "
            "strides are not what the nest expects");
}

/// So that the stub may read them where the nest might not.
static void assumePresent(PreparedNest &Nest) {
  IRBuilder<> B(&Nest.Body->getEntryBlock().front());
  for (Argument &Input : Nest.Body->args())
    if (bytesBehind(*Nest.hostValue(&Input)))
      assume(Nest, B, B.CreateIsNotNull(&Input));
}

bool sluice::fortran::isFirstStride(const PreparedNest &Nest, Value *V) {
  auto *Load = dyn_cast<LoadInst>(Nest.hostValue(V));
  auto *Step =
      Load ? dyn_cast<GEPOperator>(Nest.hostValue(Load->getPointerOperand()))
           : nullptr;
  if (!Step)
    return false;
  // The way to a member of a global is folded into an offset.
  Type *Ty = Step->getSourceElementType();
  if (auto *Global = dyn_cast<GlobalVariable>(Step->getPointerOperand()))
    Ty = Global->getValueType();
  const DataLayout &DL = Nest.Body->getDataLayout();
  APInt Offset(64, 0);
  return rankOf(Ty).value_or(0) && Step->accumulateConstantOffset(DL, Offset) &&
         Offset == DL.getTypeAllocSize(descriptorType(V->getContext(), 0)) +
                       Stride * sizeof(int64_t);
}

/// Whether Condition asks only if strides in descriptors have given values.
static bool testsStrides(const PreparedNest &Nest, Value *Condition) {
  Value *Left = nullptr, *Right = nullptr;
  Condition = Nest.hostValue(Condition);
  if (match(Condition, m_And(m_Value(Left), m_Value(Right))))
    return testsStrides(Nest, Left) && testsStrides(Nest, Right);
  return match(Condition, m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(Left),
                                         m_ConstantInt())) &&
         isFirstStride(Nest, Left);
}

/// Flang gives some loops a second version, for rows without gaps. No source
/// can ask about a stride, so the other version is right in both cases. Its
/// addresses are affine, and extraction has its own kernel for such rows.
static void dropVersions(PreparedNest &Nest) {
  for (BasicBlock &BB : *Nest.Body)
    if (auto *Branch = dyn_cast<BranchInst>(BB.getTerminator());
        Branch && Branch->isConditional() &&
        testsStrides(Nest, Branch->getCondition()))
      Branch->setCondition(ConstantInt::getFalse(BB.getContext()));
}

/// `cshift` has such versions too, but compares the stride with another member.
/// In flang 22 they can differ, so the kernel takes the one that the original
/// would.
static void assumeDenseShifts(PreparedNest &Nest) {
  for (BasicBlock &BB : *Nest.Body) {
    auto *Branch = dyn_cast<BranchInst>(BB.getTerminator());
    Value *Step = nullptr;
    if (!Branch || !Branch->isConditional() ||
        !match(Nest.hostValue(Branch->getCondition()),
               m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(), m_Value(Step))) ||
        !isFirstStride(Nest, Step))
      continue;
    IRBuilder<> B(Branch);
    assume(Nest, B, Branch->getCondition());
    Branch->setCondition(B.getTrue());
  }
}

/// `cshift` starts with modulo(shift, max(extent, 1)). With a constant shift
/// that is less than the extent, its reads are taps.
static void assumeSmallShifts(PreparedNest &Nest) {
  // Two shifts may share one period.
  SmallMapVector<Value *, Value *, 4> Lengths;
  for (Instruction &I : instructions(*Nest.Body)) {
    ConstantInt *Shift = nullptr;
    Value *Length = nullptr;
    if (!match(&I, m_SRem(m_ConstantInt(Shift),
                          m_Select(m_SpecificICmp(ICmpInst::ICMP_EQ,
                                                  m_Value(Length), m_Zero()),
                                   m_One(), m_Deferred(Length)))) ||
        Shift->isMinValue(/*IsSigned=*/true))
      continue;
    Value *Period = I.getOperand(1);
    IRBuilder<> B(cast<Instruction>(Period));
    assume(Nest, B, B.CreateICmpSGT(Length, B.getInt(Shift->getValue().abs())));
    for (User *U : Period->users())
      if (match(U, m_Xor(m_Specific(Shift), m_Value())))
        for (User *Test : U->users())
          if (match(Test, m_SpecificICmp(ICmpInst::ICMP_SLT, m_Specific(U),
                                         m_Zero())))
            Test->replaceAllUsesWith(B.getInt1(Shift->isNegative()));
    I.replaceAllUsesWith(Shift);
    Lengths[Period] = Length;
  }
  for (auto [Period, Length] : Lengths)
    Period->replaceAllUsesWith(Length);
}

void sluice::fortran::expandCopy(PreparedNest &Nest, Variant &Which) {
  assumePresent(Nest);
  serialiseTeams(Nest);
  dropVersions(Nest);
  assumeDenseShifts(Nest);
  assumeSmallShifts(Nest);
  unpackTemporaries(Nest);
  expandArrayCalls(Nest);
  splitDescriptorCopies(Nest, Which);
}

/// Flang makes the variables of `simd` where its loop is. Returns whether there
/// were any.
static bool hoistVariables(Function &Body) {
  bool Found = false;
  for (BasicBlock &BB : drop_begin(Body))
    for (Instruction &I : make_early_inc_range(BB))
      if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && isLocalScalar(*Slot)) {
        I.moveBefore(Body.getEntryBlock().begin());
        Found = true;
      }
  return Found;
}

Error sluice::fortran::respellCopy(PreparedNest &Nest, CopyAnalyses &Analyses) {
  Function &Body = *Nest.Body;
  if (Error E = checkTeams(*Nest.Code))
    return E;
  bool HasSimd = hoistVariables(Body);
  if (HasSimd)
    Analyses.simplify(Body);
  if (HasSimd || Nest.Code->Outlined || isShared(*Nest.Code))
    restoreTeamLoops(Body, Analyses);
  // This takes from `maxval` the one read of its temporary that is in no loop.
  respellArithmetic(Body, Analyses);
  if (Error E = removeTemporaries(Nest, Analyses))
    return E;
  splitComplexNumbers(Body, Analyses);
  respellDoLoops(Body, Analyses);
  return Error::success();
}
