// Flang makes a nest of each assignment of a `where`, and two if the left side
// occurs on the right. The first of those packs its values:
//
//   k = 1; for (i) if (m[i]) t[k++] = f(i);       for (i) if (m[i]) t[i] =
//   f(i); k = 1; for (i) if (m[i]) a[i] = t[k++];  ->   for (i) if (m[i]) a[i]
//   = t[i];
//
// The array has room for all iterations, so it need not be packed. Nests are
// joined on the same terms as those of Temporaries.cpp: the kernel must turn
// out to have independent iterations.

#include "../Guesses.h"
#include "Flang.h"
#include "Joins.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace sluice;
using namespace sluice::fortran;

using Chain = SmallVector<Loop *, 4>;

/// Whether all are DoLoops whose trips are known before the outermost starts.
static bool isBox(ArrayRef<Loop *> Loops) {
  return !Loops.empty() && all_of(Loops, [&](Loop *L) {
    std::optional<DoLoop> Do = matchDoLoop(*L);
    return Do && L->getExitingBlock() &&
           Do->NumTrips->getType()->isIntegerTy(64) &&
           Loops.back()->isLoopInvariant(Do->NumTrips);
  });
}

/// This holds also if Second has no iterations.
static void assumeSameTrips(PreparedNest &Nest, ArrayRef<Loop *> First,
                            ArrayRef<Loop *> Second) {
  IRBuilder<> B(Second.back()->getLoopPreheader()->getTerminator());
  for (auto [Own, Other] : zip_equal(First, Second))
    assume(Nest, B,
           B.CreateICmpEQ(matchDoLoop(*Own)->NumTrips,
                          matchDoLoop(*Other)->NumTrips));
}

/// The element of a `malloc` that this value of a counter picks, if the counter
/// also advances.
static Instruction *elementPickedBy(LoadInst &Count) {
  if (!Count.hasNUses(2))
    return nullptr;
  User *Next = Count.user_back(), *Index = *std::next(Count.user_begin());
  if (match(Index, m_Add(m_Value(), m_One())))
    std::swap(Next, Index);
  if (!match(Next, m_OneUse(m_Add(m_Value(), m_One()))) ||
      !match(Next->user_back(),
             m_Store(m_Specific(Next), m_Specific(Count.getPointerOperand()))))
    return nullptr;
  while (isa<BinaryOperator>(Index) && Index->hasOneUse())
    Index = Index->user_back();
  return isa<GetElementPtrInst>(Index) &&
                 isCallTo(*Index->getOperand(0), "malloc")
             ? cast<Instruction>(Index)
             : nullptr;
}

static void unpack(PreparedNest &Nest, Value &Counter, const LoopInfo &Loops,
                   const DominatorTree &DT) {
  SmallVector<std::pair<LoadInst *, Chain>, 2> Reads;
  unsigned NumStores = 0;
  for (User *U : Counter.users()) {
    auto *Read = dyn_cast<LoadInst>(U);
    if (!Read)
      continue;
    Instruction *Element = elementPickedBy(*Read);
    if (!Element)
      return;
    NumStores += !all_of(Element->users(), IsaPred<LoadInst>);
    auto *Array = cast<Instruction>(Element->getOperand(0));
    Chain &Round = Reads.emplace_back(Read, Chain()).second;
    for (Loop *L = Loops.getLoopFor(Read->getParent());
         L && !L->contains(Array); L = L->getParentLoop())
      Round.push_back(L);
    if (!isBox(Round))
      return;
  }
  // One nest fills the array, and the others read it. An array constructor
  // has such a counter too, but only fills.
  const auto *First = find_if(Reads, [&](const auto &Own) {
    return all_of(Reads, [&](const auto &Other) {
      return &Own == &Other ||
             (Own.second.size() == Other.second.size() &&
              DT.properlyDominates(Own.second.back()->getHeader(),
                                   Other.second.back()->getHeader()));
    });
  });
  if (First == Reads.end() || NumStores != 1 || Reads.size() == 1)
    return;
  for (auto &[Read, Round] : Reads) {
    assumeSameTrips(Nest, First->second, Round);
    IRBuilder<> B(Read);
    Value *Index = B.getInt64(0);
    for (auto [Filling, L] : reverse(zip(First->second, Round))) {
      DoLoop Do = *matchDoLoop(*L);
      Value *Trip =
          B.CreateSExt(B.CreateNSWSub(Do.Counter, Do.Start), B.getInt64Ty());
      Index =
          B.CreateNSWAdd(B.CreateNSWMul(Index, matchDoLoop(*Filling)->NumTrips),
                         B.CreateExactSDiv(Trip, B.getInt64(Do.Step)));
    }
    Read->replaceAllUsesWith(B.CreateNSWAdd(Index, B.getInt64(1)));
  }
}

void sluice::fortran::unpackTemporaries(PreparedNest &Nest) {
  // A variable of the program's has a name.
  SmallSetVector<Value *, 2> Counters;
  for (Instruction &I : instructions(*Nest.Body))
    if (auto *Read = dyn_cast<LoadInst>(&I); Read && elementPickedBy(*Read))
      if (Value *Slot = Nest.hostValue(Read->getPointerOperand());
          isa<AllocaInst>(Slot) && !Slot->hasName() &&
          I.getType()->isIntegerTy(64))
        Counters.insert(Read->getPointerOperand());
  if (Counters.empty())
    return;
  DominatorTree DT(*Nest.Body);
  LoopInfo Loops(DT);
  for (Loop *L : Loops)
    simplifyLoop(L, &DT, &Loops, nullptr, nullptr, nullptr, false);
  for (Value *Counter : Counters)
    unpack(Nest, *Counter, Loops, DT);
}

/// The loops of a nest that stores only to variables, and only under masks; or
/// none.
static Chain maskedChainOf(Loop &Whole, const DominatorTree &DT) {
  Chain Loops(reverse(Whole.getLoopsInPreorder()));
  Loop &Row = *Loops.front();
  auto IsOtherStore = [&](Instruction &I) {
    return isa<StoreInst, MemIntrinsic>(I) &&
           (!writesVariable(I) || !Row.contains(&I) ||
            DT.dominates(I.getParent(), Row.getLoopLatch()));
  };
  return Row.getLoopDepth() == Loops.size() && isBox(Loops) &&
                 onlyCounts(Whole, [](Loop *L) { return walksArray(*L); }) &&
                 !hasAny(Whole, IsOtherStore)
             ? Loops
             : Chain();
}

/// The nest that runs right after From. What is read between the two is read by
/// the stub, and so is watched.
static Loop *nestAfter(Loop &From, const LoopInfo &Loops) {
  BasicBlock *BB = From.getExitBlock();
  for (; BB && !Loops.isLoopHeader(BB); BB = BB->getSingleSuccessor())
    if (!BB->getSinglePredecessor() || any_of(*BB, [](Instruction &I) {
          return I.mayWriteToMemory() && !isCallTo(I, GuessFunction);
        }))
      return nullptr;
  return Loops.getLoopFor(BB);
}

bool sluice::fortran::joinMaskedNests(PreparedNest &Nest,
                                      CopyAnalyses &Analyses) {
  auto &Loops = Analyses.get<LoopAnalysis>(*Nest.Body);
  auto &DT = Analyses.get<DominatorTreeAnalysis>(*Nest.Body);
  for (Loop *L : Loops) {
    Loop *Next = nestAfter(*L, Loops);
    Chain First = maskedChainOf(*L, DT),
          Second = Next ? maskedChainOf(*Next, DT) : Chain();
    if (First.empty() || First.size() != Second.size())
      continue;
    assumeSameTrips(Nest, First, Second);
    Nest.Body->addFnAttr(IndependentAttribute);
    IRBuilder<> B(startOfBody(*Second.front()));
    moveInto(Nest, Second, MovedChain{First, nullptr}, DT, B);
    return true;
  }
  return false;
}
