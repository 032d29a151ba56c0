// Finds the chain of loops and their bounds. Each loop tests at its end, behind
// a guard. The stub takes over the guards, so that in the rest of extraction
// every loop runs at least once.

#include "Affine.h"
#include "Guesses.h"
#include "Skips.h"
#include "Slices.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Reasons/Nest.def"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace sluice;
using stream::InnerDim;
using stream::NumDims;

static constexpr int64_t MaxLatticeStep = 16;

static BranchInst *latchBranch(const Loop &L) {
  return dyn_cast<BranchInst>(L.getLoopLatch()->getTerminator());
}

/// Blames an array that the first loop writes and the second uses, if any.
static Error refuseSiblings(const PreparedNest &Nest, const Loop &First,
                            const Loop &Second) {
  SmallPtrSet<const Value *, 4> Written;
  for (BasicBlock *BB : First.blocks())
    for (Instruction &I : *BB)
      if (auto *Store = dyn_cast<StoreInst>(&I))
        Written.insert(getUnderlyingObject(Store->getPointerOperand()));
  for (BasicBlock *BB : Second.blocks())
    for (Instruction &I : *BB)
      if (Value *Address = getLoadStorePointerOperand(&I);
          Address && Written.contains(getUnderlyingObject(Address)))
        return refuse(Reason::DependentLoops, Nest.placeOf(I),
                      {Nest.nameOf(Address)});
  return refuse(Reason::ImperfectNest,
                Nest.placeOf(*Second.getLoopLatch()->getTerminator()));
}

Error AffineModel::findLoops() {
  Function &Body = *Nest.Body;
  Loops = &Analyses.get<LoopAnalysis>(Body);
  if (Error E = checkLoopForms(Nest, Analyses))
    return E;
  SmallVector<Loop *, 4> Chain = Innermost
                                     ? chainOf(Loops->getLoopFor(Innermost))
                                     : Loops->getLoopsInPreorder();
  for (auto [Index, L] : enumerate(Chain))
    if (L->getLoopDepth() != Index + 1)
      return refuseSiblings(Nest, *Chain[Index - 1], *L);
  if (Chain.size() > NumDims)
    return refuse(Reason::TooDeep, Nest.Code->Where);
  FirstDim = NumDims - Chain.size();
  Dims = {};
  for (Loop *L : Chain)
    Dims[dimensionOf(L)] = {L, 0, std::nullopt};
  return Error::success();
}

bool AffineModel::foldOneGuard() {
  Function &Body = *Nest.Body;
  for (const Dimension &D : drop_begin(Dims, FirstDim))
    for (auto [Branch, Outcome] : branchesInto(*D.L, Analyses)) {
      if (!Host.isInvariant(Branch->getCondition()))
        continue;
      // With no effect outside this loop, a nest that skips it is done.
      auto &DT = Analyses.get<DominatorTreeAnalysis>(Body);
      BasicBlockEdge Taken(Branch->getParent(), Branch->getSuccessor(!Outcome));
      bool Done = all_of(instructions(Body), [&](Instruction &I) {
        return !I.mayWriteToMemory() || DT.dominates(Taken, I.getParent());
      });
      Host.guardSourcesOf(Branch->getCondition());
      Value *Runs = Host.hoist(Branch->getCondition());
      skipUnless(Host, Nest, Outcome ? Runs : Host.B.CreateNot(Runs), Done,
                 Branch->getParent()->isEntryBlock());
      Branch->setCondition(ConstantInt::getBool(Body.getContext(), Outcome));
      removeUnreachableBlocks(Body);
      Analyses.canonicalizeLoops(Body);
      Host.forgetVariants();
      return true;
    }
  return false;
}

/// The phi of L's header that the loop's test is on, if that rises by a
/// constant.
static std::pair<PHINode *, int64_t> testedCounter(const Loop &L) {
  auto *Test = dyn_cast<ICmpInst>(latchBranch(L)->getCondition());
  for (unsigned Side = 0; Test && Side < 2; ++Side) {
    Value *V = Test->getOperand(Side), *Inner = nullptr;
    while (match(V, m_ZExtOrSExt(m_Value(Inner))) ||
           match(V, m_Add(m_Value(Inner), m_Value())))
      V = Inner;
    auto *Phi = dyn_cast<PHINode>(V);
    const APInt *Step = nullptr;
    if (Phi && Phi->getParent() == L.getHeader() &&
        match(Phi->getIncomingValueForBlock(L.getLoopLatch()),
              m_Add(m_Specific(Phi), m_APInt(Step))))
      return {Phi, Step->trySExtValue().value_or(0)};
  }
  return {nullptr, 0};
}

/// For `Left Test Right` with an order: Sign * (Left - Right) + Bias < 0.
static Polynomial asNegative(CmpInst::Predicate Test,
                             const Polynomial &Difference) {
  bool Rises = ICmpInst::isLT(Test) || ICmpInst::isLE(Test);
  return Difference * (Rises ? 1 : -1) - CmpInst::isTrueWhenEqual(Test);
}

std::optional<Piece>
AffineModel::holdsWhileNegative(Value *Condition, bool Outcome, unsigned Dim) {
  auto *Compare = dyn_cast_or_null<ICmpInst>(Condition);
  if (!Compare)
    return std::nullopt;
  CmpInst::Predicate Test =
      Outcome ? Compare->getPredicate() : Compare->getInversePredicate();
  Form D = difference(Compare->getOperand(0), Compare->getOperand(1),
                      !CmpInst::isUnsigned(Test));
  if (D.size() != 1 || Test == CmpInst::ICMP_EQ)
    return std::nullopt;
  Piece &P = D[0];
  if (Test != CmpInst::ICMP_NE) {
    P.Value = asNegative(Test, P.Value);
    return P;
  }
  // `!=` is `<` for a loop that stops exactly at its bound.
  std::optional<int64_t> Step = P.Value.factorOf(Dim).constant();
  if (!Step || !*Step)
    return std::nullopt;
  P.Value = P.Value * (*Step < 0 ? -1 : 1);
  P.Claims.push_back({P.Value, INT64_MIN, 0});
  return P;
}

bool AffineModel::findTripCount(unsigned Dim) {
  Dimension &D = Dims[Dim];
  BranchInst *Latch = latchBranch(*D.L);
  std::optional<Piece> Test = holdsWhileNegative(
      Latch->getCondition(), Latch->getSuccessor(0) == D.L->getHeader(), Dim);
  if (!Test)
    return false;
  // Iteration k is followed by another while First + Step * k < 0.
  Polynomial First = Test->Value.substitute(Dim, D.Lo);
  Polynomial Step = Test->Value.factorOf(Dim);
  if (!First.isInvariant() || !Step.isInvariant() ||
      Step.constant().value_or(1) <= 0 ||
      any_of(Test->Claims, [](const Range &R) { return R.Value.hasUnknown(); }))
    return false;

  IRBuilder<> &B = Host.B;
  StringRef Why = "a loop's bounds are out of order";
  Polynomial Trips = 1 - First;
  if (Step != 1) {
    Value *Divisor = Host.evaluate(Step),
          *Span = Host.evaluate(Step - 1 - First);
    Host.require(B.CreateAnd(B.CreateICmpSGT(Divisor, B.getInt64(0)),
                             B.CreateIsNotNeg(Span)),
                 Why);
    Trips = Host.atomFor(B.CreateUDiv(Span, Divisor), nullptr) + 1;
  }
  Host.require(
      B.CreateICmpULT(Host.evaluate(Trips - 1), B.getInt64(uint64_t(1) << 48)),
      Why);
  D.Hi = D.Lo + Trips;
  Test->Claims.push_back({D.Lo, -(int64_t(1) << 61), int64_t(1) << 61});
  BoundClaims.push_back(*Test);

  for (auto [Branch, Outcome] : branchesInto(*D.L, Analyses)) {
    // The test, as it would be just before the first iteration.
    auto *Compare = dyn_cast<ICmpInst>(Branch->getCondition());
    std::optional<Piece> Guard = holdsWhileNegative(Compare, Outcome, Dim);
    if (Compare && Compare->isEquality() &&
        Compare->isTrueWhenEqual() != Outcome)
      if (Form Gap =
              difference(Compare->getOperand(0), Compare->getOperand(1), true);
          Gap.size() == 1) {
        Guard = Gap[0];
        Guard->Value = Guard->Value * (Guard->Value == Step - First ? -1 : 1);
      }
    if (Guard && Guard->Value == First - Step &&
        none_of(Guard->Claims,
                [](const Range &R) { return R.Value.hasUnknown(); })) {
      Implied[Branch->getCondition()] = Outcome;
      BoundClaims.push_back(*Guard);
    }
  }
  return true;
}

static ConstantRange rangeOf(Value *V, unsigned Depth = 0) {
  unsigned Width = V->getType()->getIntegerBitWidth();
  auto *I = dyn_cast<Instruction>(V);
  auto Operand = [&](unsigned Index) {
    return rangeOf(I->getOperand(Index), Depth + 1);
  };
  if (auto *Known = dyn_cast<ConstantInt>(V))
    return Known->getValue();
  if (Depth < 6 && isa<BinaryOperator>(V))
    return Operand(0).binaryOp(Instruction::BinaryOps(I->getOpcode()),
                               Operand(1));
  if (Depth < 6 && isa<SExtInst, ZExtInst, TruncInst>(V))
    return Operand(0).castOp(Instruction::CastOps(I->getOpcode()), Width);
  if (Depth < 6 && isa<SelectInst>(V))
    return Operand(1).unionWith(Operand(2));
  return ConstantRange::getFull(Width);
}

bool AffineModel::findLattice() {
  Dimension &D = Dims[InnerDim];
  auto [Counter, Step] = testedCounter(*D.L);
  if (Step < 1 || Step > MaxLatticeStep ||
      Counter->getType()->getIntegerBitWidth() > 64)
    return false;
  Value *Start = Counter->getIncomingValueForBlock(D.L->getLoopPreheader());
  ConstantRange Starts = rangeOf(Start);
  if (Starts.isEmptySet() || Starts.isSignWrappedSet() ||
      Starts.isSizeLargerThan(2 * MaxLatticeStep) || Host.isInvariant(Start))
    return false;

  // The loop must be `for (j = start; j < bound; j += step)`, tested on entry.
  Sparse = {Counter, Start, Step};
  Forms.clear();
  Polynomial Itself = Polynomial::of(InnerDim);
  StandIns.clear();
  StandIns[Start] = {Itself, true};
  BranchInst *Latch = latchBranch(*D.L);
  std::optional<Piece> Test =
      holdsWhileNegative(Latch->getCondition(),
                         Latch->getSuccessor(0) == D.L->getHeader(), InnerDim);
  if (!Test || !(Test->Value - Itself).isInvariant() ||
      cast<ICmpInst>(Latch->getCondition())->isEquality())
    return false;
  Polynomial Bound = Itself + Step - Test->Value;
  for (auto [Branch, Outcome] : branchesInto(*D.L, Analyses)) {
    std::optional<Piece> Guard =
        holdsWhileNegative(Branch->getCondition(), Outcome, InnerDim);
    if (!Guard || Guard->Value != Itself - Bound ||
        cast<ICmpInst>(Branch->getCondition())->isEquality())
      continue;
    D.Lo = Starts.getSignedMin().getSExtValue();
    D.Hi = Bound;
    Polynomial Beyond = Bound - Starts.getSignedMax().getSExtValue() - 1;
    skipUnless(Host, Nest, Host.B.CreateIsNotNeg(Host.evaluate(Beyond)));
    Implied[Branch->getCondition()] = Outcome;
    BoundClaims.append({*Test, *Guard});
    return true;
  }
  return false;
}

/// Whether L's test needs only counters with fixed steps, an outer one too.
static bool followsOuterCounter(const Loop &L, const LoopInfo &Loops,
                                Stub &Host) {
  SmallSetVector<Value *, 16> Used;
  Used.insert(latchBranch(L)->getCondition());
  bool HasOuter = false;
  for (unsigned Index = 0; Index < Used.size(); ++Index) {
    auto *I = dyn_cast<Instruction>(Used[Index]);
    if (!I || Host.isInvariant(I))
      continue;
    if (I->mayReadOrWriteMemory())
      return false;
    if (auto *Phi = dyn_cast<PHINode>(I)) {
      const Loop *Own = Loops.getLoopFor(Phi->getParent());
      if (!Loops.isLoopHeader(Phi->getParent()) ||
          !match(Phi->getIncomingValueForBlock(Own->getLoopLatch()),
                 m_CombineOr(m_Add(m_Specific(Phi), m_ConstantInt()),
                             m_Sub(m_Specific(Phi), m_ConstantInt()))))
        return false;
      HasOuter |= Own != &L;
    }
    Used.insert_range(I->operand_values());
  }
  return HasOuter;
}

Error AffineModel::findBounds(unsigned Dim) {
  Dimension &D = Dims[Dim];
  llvm::scope_exit Forget([&] {
    Forms.clear();
    StandIns.clear();
  });
  if (findTripCount(Dim))
    return Error::success();
  // A pointer that runs on from row to row needs this loop's length, so find
  // that without knowing the outer phis.
  Forms.clear();
  for (unsigned Outer = FirstDim; Outer < Dim; ++Outer)
    for (PHINode &Phi : Dims[Outer].L->getHeader()->phis())
      StandIns[&Phi] = unknown();
  if (findTripCount(Dim))
    return Error::success();
  BranchInst *Latch = latchBranch(*D.L);
  bool IsAffine =
      holdsWhileNegative(Latch->getCondition(),
                         Latch->getSuccessor(0) == D.L->getHeader(), Dim)
          .value_or(Piece())
          .Value.hasUnknown();
  if (Dim == InnerDim && findLattice())
    return Error::success();
  return refuse(IsAffine || followsOuterCounter(*D.L, *Loops, Host)
                    ? Reason::NonRectangular
                    : Reason::UnknownTripCount,
                Nest.placeOf(*Latch));
}

Error AffineModel::foldGuards() {
  do {
    checkGuesses(Nest, Host);
    if (Error E = findLoops())
      return E;
  } while (foldOneGuard());
  if (Error E = refuseOpenGuesses(Nest))
    return E;
  for (Instruction &I : make_early_inc_range(instructions(*Nest.Body)))
    if (isCallTo(I, RequireFunction)) {
      if (!Host.isInvariant(I.getOperand(0)))
        return refuse(Reason::UnknownTripCount, Nest.Code->Where);
      Host.require(Host.hoist(I.getOperand(0)),
                   "the size or the number of blocks is out of range");
      I.eraseFromParent();
    }
  return Error::success();
}

bool AffineModel::isBox() const {
  return !Sparse && none_of(Dims, [](const Dimension &D) {
    return D.Slanted.has_value();
  });
}

/// An index that runs on needs the inner bounds first, and a slant the outer.
Error AffineModel::findAllBounds(bool MaySlant) {
  BoundClaims.clear();
  Implied.clear();
  Sparse.reset();
  for (Dimension &D : drop_begin(Dims, FirstDim)) {
    D.Hi.reset();
    auto [Counter, Step] = testedCounter(*D.L);
    Value *Start =
        Step == 1 ? Counter->getIncomingValueForBlock(D.L->getLoopPreheader())
                  : nullptr;
    if (Start && Host.isInvariant(Start))
      if (Form First = formOf(Start); First.size() == 1)
        D.Lo = First[0].Value;
  }
  for (unsigned Dim = NumDims; !MaySlant && Dim-- > FirstDim;)
    if (Error E = findBounds(Dim))
      return E;
  for (unsigned Dim = FirstDim; MaySlant && Dim < NumDims; ++Dim) {
    Forms.clear();
    if (!findTripCount(Dim) && !findSlant(Dim))
      return refuse(Reason::NonRectangular, Nest.Code->Where);
  }
  Forms.clear();
  return Error::success();
}

Error AffineModel::analyseLoops() {
  if (Error E = foldGuards())
    return E;
  if (Error AsBox = findAllBounds(false)) {
    if (errorToBool(findAllBounds(true)))
      return AsBox;
    consumeError(std::move(AsBox));
  }

  BoundsKnown = true;
  for (const Piece &P : BoundClaims)
    rely(P);
  // Row pointers that are read under a condition may repeat these.
  for (Instruction &I : instructions(*Nest.Body))
    if (isa<LoadInst>(I) && I.getType()->isPointerTy() &&
        isInChain(Loops->getLoopFor(I.getParent())) &&
        Host.alwaysRuns(*I.getParent()) && !Host.isInvariant(&I))
      formOf(&I);
  return Error::success();
}
