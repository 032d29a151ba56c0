// LLVM's own estimate gives every loop the same weight. Here a loop that fills
// a table of a million entries has to be weighed against one that probes it.

#include "Plan/Frequencies.h"
#include "Analysis/Evolution.h"
#include "Analysis/Flow.h"
#include "Analysis/Members.h"
#include "Types.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace PatternMatch;

namespace sluice::splitting {

static constexpr double UnknownTripCount = 200, CallsPerRecursion = 20;
/// The steps of a bisection through UnknownTripCount elements. A longer one
/// takes its first steps in the cache.
static constexpr double BisectionTripCount = 8;
static constexpr unsigned MaxCallDepth = 16, MaxValuesSearched = 32;

/// Whether a test that ends L depends on a number that its trips divide, as in
/// a binary search.
static bool bisects(Loop &L) {
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  SmallSetVector<Value *, 16> Web;
  for (BasicBlock *Block : Exiting)
    Web.insert(Block->getTerminator());
  for (unsigned I = 0; I < Web.size() && I < MaxValuesSearched; ++I) {
    auto *Step = dyn_cast<Instruction>(Web[I]);
    if (!Step || !L.contains(Step) || Step->mayReadFromMemory())
      continue;
    if (match(Step, m_CombineOr(m_Shr(m_Value(), m_ConstantInt()),
                                m_IDiv(m_Value(), m_ConstantInt()))))
      return true;
    Web.insert_range(drop_begin(Step->operand_values(), isa<SelectInst>(Step)));
  }
  return false;
}

/// Whether L has a variable that moves by the same step in each trip.
static bool counts(Loop &L, ScalarEvolution &SE) {
  return any_of(L.getHeader()->phis(), [&](PHINode &Phi) {
    return SE.isSCEVable(Phi.getType()) &&
           isa<SCEVAddRecExpr>(SE.getSCEV(&Phi));
  });
}

/// For the address of p[i].a[j], the length of a. Otherwise zero.
static int64_t lengthOfMember(GetElementPtrInst &Subscript) {
  const DataLayout &DL = Subscript.getDataLayout();
  APInt Place(DL.getIndexTypeSizeInBits(Subscript.getType()), 0);
  auto *Element = dyn_cast<GEPOperator>(
      Subscript.getPointerOperand()->stripAndAccumulateInBoundsConstantOffsets(
          DL, Place));
  Type *Ty = Element ? Element->getResultElementType() : nullptr;
  if (!Ty || !Ty->isStructTy() || Ty->isScalableTy())
    return 0;
  for (const Member &M : membersOf(Ty, DL, false))
    if (M.Element && M.Begin == Place.getSExtValue() &&
        M.Element == stripArrays(Subscript.getSourceElementType()))
      return (M.End - M.Begin) / M.ElementSize;
  return 0;
}

/// A loop over an array in a struct is no longer than that, unless the struct
/// ends in a[1] and is allocated with more.
static double limitToMembers(Loop &L, double Trips) {
  for (PHINode &Counter : L.getHeader()->phis())
    for (User *U : Counter.users())
      if (auto *Subscript = dyn_cast<GetElementPtrInst>(U);
          Subscript && Subscript->getType()->isPointerTy() &&
          L.isLoopInvariant(Subscript->getPointerOperand()))
        if (int64_t Length = lengthOfMember(*Subscript); Length > 1)
          Trips = std::min(Trips, double(Length));
  return Trips;
}

double Frequencies::perCall(Loop &L) {
  // An irreducible cycle may lead back here.
  if (auto [Entry, IsNew] = Known.try_emplace(&L, 1); !IsNew)
    return Entry->second;
  ScalarEvolution *SE = evolutionOf(*L.getHeader()->getParent(), FAM);
  double Trips = SE ? SE->getSmallConstantTripCount(&L) : 0;
  if (!Trips) {
    unsigned Most = SE ? SE->getSmallConstantMaxTripCount(&L) : 0;
    Trips = Most ? std::min<double>(Most, UnknownTripCount) : UnknownTripCount;
    Trips = limitToMembers(L, Trips);
    if (SE && !counts(L, *SE) && bisects(L))
      Trips = std::min(Trips, BisectionTripCount);
    if (Trips == UnknownTripCount)
      Guessed.insert(&L);
  }
  auto &BPI =
      FAM.getResult<BranchProbabilityAnalysis>(*L.getHeader()->getParent());

  double Entries = 0;
  for (BasicBlock *From : predecessors(L.getHeader()))
    if (!L.contains(From)) {
      BranchProbability Taken = BPI.getEdgeProbability(From, L.getHeader());
      Loop *Around =
          FAM.getResult<LoopAnalysis>(*From->getParent()).getLoopFor(From);
      // A loop that directly follows another is entered as often as that was.
      bool IsExit = Around && !Around->contains(L.getHeader());
      Entries += IsExit ? (L.getParentLoop() ? perCall(*L.getParentLoop()) : 1)
                        : perCall(*From) * Taken.getNumerator() /
                              Taken.getDenominator();
    }
  return Known[&L] = Entries * Trips;
}

double Frequencies::perCall(BasicBlock &Block) {
  Function &F = *Block.getParent();
  auto &BFI = FAM.getResult<BlockFrequencyAnalysis>(F);
  Loop *L = FAM.getResult<LoopAnalysis>(F).getLoopFor(&Block);
  BasicBlock *Head = L ? L->getHeader() : &F.getEntryBlock();
  double Share = double(BFI.getBlockFreq(&Block).getFrequency()) /
                 std::max<uint64_t>(BFI.getBlockFreq(Head).getFrequency(), 1);
  return L ? Share * perCall(*L) : Share;
}

double Frequencies::ofEntry(Function &F) {
  if (std::optional<Function::ProfileCount> Count = F.getEntryCount())
    return Count->getCount();
  // A recursive call counts the function's first estimate, which is one.
  if (auto [Entry, IsNew] = Known.try_emplace(&F, 1);
      !IsNew || CallDepth > MaxCallDepth)
    return Entry->second;
  double Calls = 0;
  bool IsRecursive = false;
  ++CallDepth;
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U);
        Call && Call->getCalledOperand() == &F) {
      IsRecursive |= Call->getFunction() == &F;
      Calls += Call->getFunction() == &F ? 0 : of(*Call->getParent());
      if (IsRecursive || isGuessed(*Call->getParent()))
        Guessed.insert(&F);
    }
  for (CallBase *Call : Pointers.relaysTo(F)) {
    Calls += of(*Call->getParent());
    if (isGuessed(*Call->getParent()))
      Guessed.insert(&F);
  }
  --CallDepth;
  return Known[&F] = std::max(Calls, F.hasLocalLinkage() ? 1e-3 : 1.0) *
                     (IsRecursive ? CallsPerRecursion : 1);
}

double Frequencies::of(BasicBlock &Block) {
  Function &F = *Block.getParent();
  if (F.hasFnAttribute(LenderAttribute))
    return 0;
  if (F.hasProfileData())
    return FAM.getResult<BlockFrequencyAnalysis>(F)
        .getBlockProfileCount(&Block)
        .value_or(0);
  return ofEntry(F) * perCall(Block);
}

/// The block's frequency must have been asked for.
bool Frequencies::isGuessed(BasicBlock &Block) {
  for (Loop *L =
           FAM.getResult<LoopAnalysis>(*Block.getParent()).getLoopFor(&Block);
       L; L = L->getParentLoop())
    if (Guessed.contains(L))
      return true;
  return Guessed.contains(Block.getParent());
}

double Frequencies::beside(int64_t Elements, BasicBlock &Block) {
  // Nested guesses are large enough as they are.
  constexpr double MaxSweeps = 64;
  double Runs = of(Block);
  if (!isGuessed(Block))
    return Runs;
  return std::max(Runs,
                  Elements * std::min(Runs / UnknownTripCount, MaxSweeps));
}

} // namespace sluice::splitting
