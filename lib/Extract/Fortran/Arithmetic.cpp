// Operations that only flang writes, as those that Stream IR has.

#include "../Names.h"
#include "Flang.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include <cmath>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace sluice;
using namespace sluice::fortran;

/// `int` gives the nearest integer that there is, and 0 for NaN.
static Value *saturate(IRBuilderBase &B, Value *X, IntegerType *Ty) {
  unsigned Width = Ty->getBitWidth();
  double Limit = std::ldexp(1.0, Width - 1);
  Value *IsAbove = B.CreateFCmpOGE(X, ConstantFP::get(X->getType(), Limit));
  Value *IsBelow = B.CreateFCmpOLT(X, ConstantFP::get(X->getType(), -Limit));
  Value *IsOutside = B.CreateOr({IsAbove, IsBelow, B.CreateFCmpUNO(X, X)});
  Value *Inside = B.CreateFPToSI(
      B.CreateSelect(IsOutside, ConstantFP::getZero(X->getType()), X), Ty);
  Value *Capped = B.CreateSelect(
      IsAbove, B.getInt(APInt::getSignedMaxValue(Width)), Inside);
  return B.CreateSelect(IsBelow, B.getInt(APInt::getSignedMinValue(Width)),
                        Capped);
}

/// As flang's library has it, but for stopping at a divisor of zero. It takes
/// another way for whole numbers, which shows in the sign of a zero.
static Value *emitRemainder(IRBuilderBase &B, Value *X, Value *Divisor,
                            bool IsModulo) {
  auto Number = [&](double N) { return ConstantFP::get(X->getType(), N); };
  Value *AreWhole = B.getTrue(), *Rest = B.CreateFRem(X, Divisor);
  for (Value *Each : {X, Divisor})
    AreWhole = B.CreateAnd(
        {AreWhole,
         B.CreateFCmpOEQ(B.CreateUnaryIntrinsic(Intrinsic::trunc, Each), Each),
         B.CreateFCmpOGE(Each, Number(-0x1p63)),
         B.CreateFCmpOLT(Each, Number(0x1p63))});
  if (!IsModulo)
    return B.CreateSelect(B.CreateAnd(AreWhole, B.CreateFCmpOEQ(X, Number(0))),
                          Number(-0.0), Rest);

  Value *IsNegative = B.CreateFCmpOLT(X, Number(0));
  Value *SignsDiffer =
      B.CreateXor(IsNegative, B.CreateFCmpOLT(Divisor, Number(0)));
  Value *Zero = B.CreateSelect(SignsDiffer, B.CreateFNeg(Rest), Rest);
  Zero = B.CreateSelect(AreWhole, B.CreateCopySign(Number(0), Divisor), Zero);
  Value *Other = B.CreateSelect(SignsDiffer, B.CreateFAdd(Rest, Divisor), Rest);
  Other = B.CreateSelect(B.CreateFCmpOEQ(Rest, Number(0)), Zero, Other);
  return B.CreateSelect(B.createIsFPClass(Divisor, fcInf), Number(NAN), Other);
}

/// The C library defines `cabs` so. Null if the number is passed in another
/// way.
static Value *emitHypot(IRBuilderBase &B, CallBase &Call) {
  Type *Ty = Call.getType();
  SmallVector<Value *, 2> Parts(Call.args());
  if (Parts.size() == 1 && Parts[0]->getType()->isVectorTy())
    Parts = {B.CreateExtractElement(Parts[0], uint64_t(0)),
             B.CreateExtractElement(Parts[0], 1)};
  else if (Parts.size() == 1 && Parts[0]->getType()->isAggregateType())
    Parts = {B.CreateExtractValue(Parts[0], 0),
             B.CreateExtractValue(Parts[0], 1)};
  if (Parts.size() != 2 || Parts[0]->getType() != Ty || !isa<CallInst>(Call))
    return nullptr;
  return B.CreateCall(Call.getModule()->getOrInsertFunction(
                          Ty->isFloatTy() ? "hypotf" : "hypot", Ty, Ty, Ty),
                      Parts);
}

/// Loads, stores or selects the two parts one by one.
static Value *splitComplex(IRBuilderBase &B, Instruction &I, StructType *Ty) {
  Value *Whole = PoisonValue::get(Ty);
  for (unsigned Index : {0, 1}) {
    auto PartOf = [&](unsigned Operand) {
      return B.CreateExtractValue(I.getOperand(Operand), Index);
    };
    Value *Part = nullptr;
    if (Value *Address = getLoadStorePointerOperand(&I)) {
      Type *Real = Ty->getElementType(0);
      Address = B.CreateConstGEP1_32(Real, Address, Index);
      if (isa<StoreInst>(I)) {
        B.CreateStore(PartOf(0), Address);
        continue;
      }
      Part = B.CreateLoad(Real, Address);
    } else {
      Value *IfTrue = PartOf(1);
      Part = B.CreateSelect(I.getOperand(0), IfTrue, PartOf(2));
    }
    Whole = B.CreateInsertValue(Whole, Part, Index);
  }
  return Whole;
}

static StructType *asComplex(Type *Ty) {
  auto *Pair = dyn_cast<StructType>(Ty);
  return Pair && Pair->getNumElements() == 2 &&
                 Pair->containsHomogeneousTypes() &&
                 Pair->getElementType(0)->isFloatingPointTy()
             ? Pair
             : nullptr;
}

Value *sluice::fortran::emitExtreme(IRBuilderBase &B, CmpInst::Predicate Beats,
                                    Value *Element, Value *Running) {
  Value *Wins = B.CreateFCmp(Beats, Element, Running);
  return B.CreateSelect(B.CreateOr(Wins, B.CreateFCmpUNO(Running, Running)),
                        Element, Running);
}

/// Flang's `maxval` starts from the first element, which the host would have to
/// wait for. As anything replaces a NaN, it may as well start from that.
static void startFromNaN(PHINode &Running, LoadInst &Element,
                         const LoopInfo &Loops, ScalarEvolution &SE,
                         const DominatorTree &DT) {
  Value *First = &Running;
  const SCEV *Address = SE.getSCEV(Element.getPointerOperand());
  Use *Start = nullptr;
  for (Loop *L = Loops.getLoopFor(Element.getParent()); L;
       L = L->getParentLoop()) {
    auto *Phi = dyn_cast<PHINode>(First);
    auto *Moves = dyn_cast<SCEVAddRecExpr>(Address);
    if (!Phi || Phi->getParent() != L->getHeader() || !Moves ||
        Moves->getLoop() != L || !L->isLoopSimplifyForm())
      break;
    Start = &Phi->getOperandUse(Phi->getBasicBlockIndex(L->getLoopPreheader()));
    First = *Start;
    Address = Moves->getStart();
  }
  // Flang reads it only if there are elements.
  auto *Merge = dyn_cast<PHINode>(First);
  if (!Start ||
      !DT.dominates(Element.getParent(),
                    Loops.getLoopFor(Element.getParent())->getLoopLatch()))
    return;
  for (Use &Choice :
       Merge ? Merge->incoming_values() : make_range(Start, Start + 1))
    if (auto *Load = dyn_cast<LoadInst>(Choice);
        Load && Load->hasOneUse() &&
        Load->getDebugLoc() == Element.getDebugLoc() &&
        SE.getSCEV(Load->getPointerOperand()) == Address)
      Choice = ConstantFP::getQNaN(Element.getType());
}

/// What Step hands round its loops is called after the intrinsic function.
static void nameRunningValues(Instruction &Step, StringRef Name) {
  for (Value *Operand : Step.operands())
    if (auto *Phi = dyn_cast<PHINode>(Operand); Phi && !Phi->hasName()) {
      Phi->setName(Name + CopySuffix);
      nameRunningValues(*Phi, Name);
    }
}

static Value *respellExtreme(IRBuilderBase &B, Instruction &I,
                             CopyAnalyses &Analyses) {
  CmpPredicate Beats;
  Value *Test = nullptr, *Element = nullptr, *Running = nullptr;
  if (!match(&I, m_Select(m_Value(Test), m_Value(Element), m_Value(Running))) ||
      !match(Test,
             m_Or(m_FCmp(Beats, m_Specific(Element), m_Specific(Running)),
                  m_And(m_SpecificFCmp(CmpInst::FCMP_UNE, m_Specific(Running),
                                       m_Specific(Running)),
                        m_SpecificFCmp(CmpInst::FCMP_OEQ, m_Specific(Element),
                                       m_Specific(Element))))))
    return nullptr;
  Function &Body = *I.getFunction();
  if (isa<PHINode>(Running) && isa<LoadInst>(Element))
    startFromNaN(*cast<PHINode>(Running), *cast<LoadInst>(Element),
                 Analyses.get<LoopAnalysis>(Body),
                 Analyses.get<ScalarEvolutionAnalysis>(Body),
                 Analyses.get<DominatorTreeAnalysis>(Body));
  nameRunningValues(I, Beats == CmpInst::FCMP_OGT ? "maxval" : "minval");
  return emitExtreme(B, Beats, Element, Running);
}

void sluice::fortran::respellArithmetic(Function &Body,
                                        CopyAnalyses &Analyses) {
  Analyses.canonicalizeLoops(Body);
  for (Instruction &I : make_early_inc_range(instructions(Body))) {
    IRBuilder<> B(&I);
    Value *Same = nullptr, *X = nullptr;
    if (match(&I, m_Intrinsic<Intrinsic::fptosi_sat>(m_Value(X))) &&
        I.getType()->isIntegerTy())
      Same = saturate(B, X, cast<IntegerType>(I.getType()));
    else if (is_contained(
                 {"ModReal4", "ModReal8", "ModuloReal4", "ModuloReal8"},
                 libraryCallee(I)))
      Same = emitRemainder(B, I.getOperand(0), I.getOperand(1),
                           libraryCallee(I).starts_with("Modulo"));
    else if (isCallTo(I, "cabs") || isCallTo(I, "cabsf"))
      Same = emitHypot(B, cast<CallBase>(I));
    else
      Same = respellExtreme(B, I, Analyses);
    if (I.getOpcode() == Instruction::FAdd && any_of(I.users(), [&](User *U) {
          return is_contained(I.operand_values(), U);
        }))
      nameRunningValues(I, "sum");
    if (Same) {
      I.replaceAllUsesWith(Same);
      I.eraseFromParent();
    }
  }
  Analyses.simplify(Body);
}

void sluice::fortran::splitComplexNumbers(Function &Body,
                                          CopyAnalyses &Analyses) {
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(Body))) {
    StructType *Ty =
        asComplex(isa<StoreInst>(I) ? getLoadStoreType(&I) : I.getType());
    if (!Ty || !isa<LoadInst, StoreInst, SelectInst>(I) || I.isVolatile() ||
        I.isAtomic())
      continue;
    IRBuilder<> B(&I);
    Value *Whole = splitComplex(B, I, Ty);
    if (!isa<StoreInst>(I))
      I.replaceAllUsesWith(Whole);
    I.eraseFromParent();
    Changed = true;
  }
  if (Changed)
    Analyses.simplify(Body);
}
